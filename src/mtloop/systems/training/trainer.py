"""The training loop. From its first moment the output folder holds a model that loads: the best so far."""

import logging
import math
import shutil
import time
from itertools import islice
from pathlib import Path
from random import Random

from safetensors.torch import save

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.progress import progress_bar
from mtloop.systems.builtin.infill.choice import CONFIDENCE
from mtloop.systems.model import folder as layout
from mtloop.systems.model.backend import describe_device
from mtloop.systems.model.folder import read_vocabulary
from mtloop.systems.model.model import Model
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.training import checkpoint, initialization
from mtloop.systems.training.calibration import fit_domain, tune_limits
from mtloop.systems.training.checkpoint import CHECKPOINT, Progress
from mtloop.systems.training.confidence import calibrate
from mtloop.systems.training.examples import Batch, RowPreparation, as_they_are, make_batches, nothing_usable, stream
from mtloop.systems.training.learner import Learner
from mtloop.systems.training.processes import Processes, joined
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Survey, main_sources, read_shard, survey, write_shards
from mtloop.systems.training.templates import Drafter

_SHARDS = "shards.partial"
_VOCABULARY_ROWS = 200_000  # a random sample of the text
_CHECKPOINT_SECONDS = 120

log = logging.getLogger(__name__)


def train(recipe: Recipe, folder: Path, resume: bool = False, device: str = "auto") -> layout.Manifest:
    found = survey(recipe)
    with joined(device) as processes:
        if recipe.batches_per_update < processes.count:
            raise InputError(f"{processes.count} processes need as many batches: raise batches_per_update to match.")
        progress = _progress_so_far(recipe, found, folder, resume)
        pretrained = initialization.pretrained(recipe) if recipe.method != "scratch" else None
        prepared = Drafter(recipe, str(processes.device)) if recipe.kind == "infill" else as_they_are
        processes.wait_for_all()
        try:
            if processes.first:
                write_shards(recipe, found, folder / _SHARDS)
            model, manifest = pretrained or initialization.from_scratch(
                recipe, _vocabulary(recipe, found, folder, processes)
            )
            processes.wait_for_all()
            Trainer(recipe, folder, Learner(model, recipe, processes), manifest, progress).run(model, found, prepared)
        except OSError as error:
            raise InputError(f"Cannot write to {folder} ({error.strerror}): choose another folder.") from None
        finally:
            if processes.first:
                shutil.rmtree(folder / _SHARDS, ignore_errors=True)
    if processes.first and recipe.kind == "ape" and recipe.domain_share < 1:
        domain = fit_domain(model.vocabulary, main_sources(recipe, found), found.validation, recipe.domain_share)
        manifest.domain_threshold = domain.threshold
        layout.write_token_counts(folder, domain)
        layout.write_manifest(folder, manifest)
    if processes.first and recipe.kind == "ape" and recipe.tune_margin:
        manifest.margin, manifest.max_changes = tune_limits(folder, recipe, found.validation, device)
        layout.write_manifest(folder, manifest)
    if processes.first and recipe.kind == "infill" and recipe.tuning_segments:
        manifest.confidence = calibrate(folder, recipe, found.validation, device)
        layout.write_manifest(folder, manifest)
    return manifest


class Trainer:
    def __init__(
        self, recipe: Recipe, folder: Path, learner: Learner, manifest: layout.Manifest, progress: Progress
    ) -> None:
        self.recipe, self.folder, self.learner = recipe, folder, learner
        self.manifest, self.progress = manifest, progress
        self.writes = learner.processes.first
        self.saved_at = time.monotonic()

    def run(self, model: Model, found: Survey, prepared: RowPreparation) -> None:
        recipe, progress = self.recipe, self.progress
        rows = found.validation[: found.shard_rows]
        validation = make_batches(prepared(rows, Random(0)), model, recipe, Random(0))
        if not validation:  # a few short lines may all have drawn templates with no blank
            validation = make_batches(rows, model, recipe.model_copy(update={"examples": "raw"}), Random(0))
        if not validation:
            raise nothing_usable("validation")
        batches = stream(
            self.folder / _SHARDS, found.shards, model, recipe, progress.position, self.learner.processes, prepared
        )
        upcoming = list(islice(batches, recipe.batches_per_update))
        self._begin(model)
        with progress_bar(f"Training {recipe.kind}", recipe.updates, progress.update, shown=self.writes) as advance:
            while progress.update < recipe.updates:
                loss = self.learner.update(progress.update + 1, [batch for batch, _ in upcoming])
                if not math.isfinite(loss):
                    raise _diverged(progress.update + 1)
                progress.update += 1
                progress.position = upcoming[-1][1]
                progress.examples += sum(len(batch) for batch, _ in upcoming)
                if progress.update % recipe.validate_every == 0 or progress.update == recipe.updates:
                    self._validate(validation)
                    self._save_progress()
                elif time.monotonic() - self.saved_at > _CHECKPOINT_SECONDS:
                    self._save_progress()
                advance(1)
                if progress.update < recipe.updates:  # or one process may read a shard that the first is removing
                    upcoming = list(islice(batches, recipe.batches_per_update))
        self._save_progress()

    def _begin(self, model: Model) -> None:
        if self.progress.update:
            checkpoint.restore(self.folder, self.learner)
        elif self.writes:
            if self.recipe.method == "full":
                layout.write_whole(self.folder / layout.VOCABULARY, model.vocabulary.serialized)
            self._save_weights()
            self._save_progress()
        self.saved_at = time.monotonic()

    def _validate(self, batches: list[Batch]) -> None:
        loss, progress = self.learner.validate(batches), self.progress
        if not math.isfinite(loss):
            raise _diverged(progress.update)
        if progress.best_loss is None or loss < progress.best_loss:
            progress.best_loss, progress.best_update = loss, progress.update
            self._save_weights()
        if self.writes:
            best = "the best so far" if progress.best_update == progress.update else f"best {progress.best_loss:.4f}"
            log.info("Update %d, %d examples: validation loss %.4f, %s", progress.update, progress.examples, loss, best)

    def _save_weights(self) -> None:
        weights = {name: parameter.detach().cpu() for name, parameter in self.learner.parameters.items()}
        if self.recipe.method == "adapter":
            weights = {name: tensor.half() for name, tensor in weights.items()}
        if not all(tensor.isfinite().all() for tensor in weights.values()):  # fp16 overflows before the loss does
            raise _diverged(self.progress.update)
        if self.writes:
            layout.write_whole(self.folder / layout.WEIGHTS, save(weights))

    def _save_progress(self) -> None:
        self.progress.seconds += time.monotonic() - self.saved_at
        self.saved_at = time.monotonic()
        self.manifest.training = self.progress.model_dump(exclude={"format", "position"}) | {
            "hardware": describe_device(self.learner.processes.device),
            "processes": self.learner.processes.count,
            "precision": "bf16" if self.learner.mixed else "fp32",
        }
        if self.writes:
            checkpoint.write_checkpoint(self.folder, self.learner, self.progress)
            layout.write_manifest(self.folder, self.manifest)


def _diverged(update: int) -> InputError:
    return InputError(f"Training diverged at update {update}: lower learning_rate, and use another folder.")


def _progress_so_far(recipe: Recipe, found: Survey, folder: Path, resume: bool) -> Progress:
    fresh = Progress(recipe=recipe.public(), data_sha256=found.digest)
    if not (folder / CHECKPOINT).exists():
        if (folder / layout.MANIFEST).exists() or any((folder / name).exists() for name in ("config.json", CONFIDENCE)):
            raise InputError(f"{folder} already holds a model, with no checkpoint to resume: choose another folder.")
        return fresh
    if not resume:
        raise InputError(f"{folder} already holds a training: add --resume to go on, or choose another folder.")
    earlier = checkpoint.read_progress(folder)
    began = {"target_code": None} | earlier.recipe  # it is stored only where it was given
    changed = [key for key, value in began.items() if fresh.recipe.get(key) != value]
    if changed or earlier.data_sha256 != fresh.data_sha256:
        what = f"{changed[0]} = {began[changed[0]]}" if changed else "other text"
        raise InputError(f"The training in {folder} began with {what}: resume it as it was, or use another folder.")
    return earlier


def _vocabulary(recipe: Recipe, found: Survey, folder: Path, processes: Processes) -> Vocabulary:
    if processes.first and not (folder / CHECKPOINT).exists():
        shards = range(min(found.shards, _VOCABULARY_ROWS // found.shard_rows))
        rows = (row for shard in shards for row in read_shard(folder / _SHARDS, shard))
        learned = initialization.learn_vocabulary((line for row in rows for line in row), recipe.vocabulary)
        layout.write_whole(folder / layout.VOCABULARY, learned.serialized)
    processes.wait_for_all()
    return read_vocabulary((folder / layout.VOCABULARY).read_bytes())
