"""Fits `infill`'s confidence on dialogues with simulated editors, after a training or in place of one."""

import logging
import time
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch.nn import functional

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import converse
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import EXACT, SHIPPED_SHORTLIST, Numerics
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.editor import Editor, EditorAtWork
from mtloop.harness.editors.human_like.habits import HumanLike
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.editors.random_word import RandomWord
from mtloop.systems.builtin.infill.choice import CONFIDENCE, GENERAL, ConfidenceFile
from mtloop.systems.builtin.infill.exploration import Word
from mtloop.systems.builtin.infill.features import OF_ONE_VOCABULARY, Findings, describe
from mtloop.systems.builtin.infill.rejections import kept_words
from mtloop.systems.builtin.infill.system import Infill
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.model import Confidence
from mtloop.systems.model.shortlist import SHIPPED as SHORTLISTS
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row, sample

_ROUNDS = 5
_DIALOGUES_AT_ONCE = 50
_HIDDEN = 8
_PRIOR = 25.0  # the penalty on squared weights, against the summed loss
_PRIOR_OF_START = 150.0  # on their distance from those of a confidence that was fitted on more
_SHORTEST_STEM = 4  # characters that are worth keeping of a wrong word

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    features: dict[str, float]
    right: float  # 1 or 0, or the share of a wrong word that an editor who mends words can keep


def calibrate(folder: Path, recipe: Recipe, rows: Sequence[Row], device: str) -> Confidence | None:
    """For the model that a training has just written."""
    device, numerics = _setting(recipe, device)
    system = ObservedInfill(Pair.parse(recipe.pair), device, [str(folder)], confidence="raw", numerics=numerics)
    confidence = _fitted_for(system, recipe, Random(recipe.seed).sample(rows, min(len(rows), recipe.tuning_segments)))
    if not confidence:
        log.warning("The model left no blank in the tuning sentences, so it has no confidence: use confidence=raw.")
    return confidence


def fit_alone(recipe: Recipe, folder: Path, device: str) -> ConfidenceFile:
    """Trains no weights. The folder names the model, and says how it is run."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder: choose another.")
    started, rows = time.monotonic(), sample(recipe, recipe.tuning_segments)
    device, numerics = _setting(recipe, device)
    options = recipe.model_dump(include={"adapter", "target_code", "source_code", "prompt", "chat"})
    if recipe.model == DEFAULT_MODEL:  # it answers revisions itself, unless its shipped adapter is asked for
        options["adapter"] = bool(recipe.adapter)
    pair = Pair.parse(recipe.pair)
    system = ObservedInfill(pair, device, [recipe.model], confidence="raw", numerics=numerics, **options)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}): choose another folder.") from None
    if not (confidence := _fitted_for(system, recipe, rows)):
        raise InputError("No dialogue on this text came to a blank, so there is nothing to fit: give more pairs.")
    choice, path = system.choice, Path(system.choice.names[0]).expanduser()
    fitted = ConfidenceFile(
        pair=recipe.pair,
        model=str(path.resolve()) if path.exists() else choice.names[0],
        adapter=bool(choice.adapter),
        chat=choice.chat,
        confidence=confidence,
        training={"recipe": recipe.public(), "examples": len(rows), "seconds": time.monotonic() - started},
        **vars(choice.direction),
    )
    fitted.write(folder / CONFIDENCE)
    return fitted


def _setting(recipe: Recipe, device: str) -> tuple[str, Numerics]:
    if not recipe.fast_tuning:
        return device, EXACT
    is_listed = recipe.model == DEFAULT_MODEL and (SHORTLISTS / f"{Pair.parse(recipe.pair).target}.json").exists()
    return "cpu", Numerics("int8", SHIPPED_SHORTLIST if is_listed else None)  # only a CPU has int8


def _fitted_for(system: "ObservedInfill", recipe: Recipe, rows: Sequence[Row]) -> Confidence | None:
    """It starts as the general confidence, and moves as far from that as the text gives reason to."""
    general = ConfidenceFile.read(GENERAL).confidence
    system.fitted = [general]
    outcomes = system.watch(rows, Pair.parse(recipe.pair))
    if not outcomes:
        return None
    right = sum(one.right == 1 for one in outcomes)
    log.info("Confidence fitted on %d sentences: %d of %d words were right", len(rows), right, len(outcomes))
    return fit(outcomes, prior=_PRIOR_OF_START, start=general)


class ObservedInfill(Infill):
    """Notes whether each word that it weighs is one that the editor wants in that blank."""

    @property
    def weighs_removed_words(self) -> bool:
        return True

    def watch(self, rows: Sequence[Row], pair: Pair) -> list[Outcome]:
        """The editors take turns, as the confidence has to tell from a dialogue how exactly its editor works."""
        editors: list[Editor] = [Oracle(), HumanLike(), Oracle(), HumanLike(), RandomWord()]
        segments = [Segment(position, row[0], row[1]) for position, row in enumerate(rows)]
        self.at_work = [
            EditorAtWork(one, editors[one.position % len(editors)], "tuning", RAW, "template", _ROUNDS, 0)
            for one in segments
        ]
        self.outcomes: list[Outcome] = []
        with progress_bar("Fitting the confidence", len(segments)) as advance:
            for start in range(0, len(segments), _DIALOGUES_AT_ONCE):
                work = [(one.segment, one) for one in self.at_work[start : start + _DIALOGUES_AT_ONCE]]
                converse(self, work, "tuning", pair, False, timed=False)
                advance(len(work))
        return self.outcomes

    def confidences(self, findings: Findings) -> list[float]:
        at_work = self.at_work[int(str(findings.request.segment))]
        self.outcomes += outcomes_of(findings, at_work.segment.reference, isinstance(at_work.editor, HumanLike))
        return super().confidences(findings)


def outcomes_of(findings: Findings, reference: str, mends: bool) -> list[Outcome]:
    """`mends` says whether the editor changes a nearly right word, and does not type it anew."""
    wanted, kept = RAW.split(reference), kept_words(findings.request.template)
    pairs = [(-1, -1), *common_words(kept, wanted), (len(kept), len(wanted))]
    rights: list[float] = []
    for gap, words in zip(findings.gaps, findings.candidates, strict=True):
        after = next(at for at, (our, _) in enumerate(pairs) if our >= gap.blank.place)
        missing = wanted[pairs[after - 1][1] + 1 : pairs[after][1]]
        rights += [1.0 if missing.count(word.text) > word.repeat else mends and _stem(word, missing) for word in words]
    return [
        Outcome({name: value for name, value in features.items() if name not in OF_ONE_VOCABULARY}, right)
        for features, right in zip(describe(findings), rights, strict=True)
    ]


def _stem(word: Word, missing: Sequence[str]) -> float:
    """The share of it that stands in a missing word, less the key that deletes the rest."""
    longest = max((SequenceMatcher(None, word.text, one).find_longest_match().size for one in missing), default=0)
    return (longest - 1) / len(word.text) if longest >= _SHORTEST_STEM and not word.repeat else 0.0


def fit(
    outcomes: Sequence[Outcome], hidden: int = _HIDDEN, prior: float = _PRIOR, start: Confidence | None = None
) -> Confidence:
    """By penalized likelihood, so that its probabilities can be taken at their word.

    The penalty draws the weights towards those of `start`, or else towards 0.
    """
    names = list(start.weights if start else outcomes[0].features)
    with torch.device("cpu"), torch.enable_grad():
        given = torch.tensor([[float(one.features[name]) for name in names] for one in outcomes])
        rights = torch.tensor([float(one.right) for one in outcomes])
        centre, spread = given.mean(dim=0), given.std(dim=0, correction=0).clamp(min=0.25)
        standard, chance = (given - centre) / spread, torch.Generator().manual_seed(0)
        if start:
            theirs = torch.tensor(list(start.weights.values()))
            aims = [theirs * spread[:, None], torch.tensor(start.biases) + centre @ theirs, torch.tensor(start.output)]
        else:
            aims = [torch.zeros(size) for size in [(len(names), hidden + 1), (hidden + 1,), (hidden,)]]
        weights, biases, output = values = [
            (aim + (0 if start else 0.1) * torch.randn(aim.shape, generator=chance)).requires_grad_() for aim in aims
        ]
        optimizer = torch.optim.LBFGS(values, max_iter=120, history_size=20, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            sums = standard @ weights + biases
            logits = sums[:, :-1].tanh() @ output + sums[:, -1]
            total = functional.binary_cross_entropy_with_logits(logits, rights, reduction="sum")
            moved = [(value - aim).square().sum() for value, aim in zip(values, aims, strict=True)]
            (mean := (total + prior * (moved[0] + moved[2]) + 0.01 * moved[1]) / len(rights)).backward()
            return mean

        optimizer.step(loss)
    unscaled = weights.detach() / spread[:, None]
    return Confidence(
        weights=dict(zip(names, _rounded(unscaled).tolist(), strict=True)),
        biases=_rounded(biases.detach() - centre @ unscaled).tolist(),
        output=_rounded(output.detach()).tolist(),
    )


def _rounded(values: torch.Tensor) -> torch.Tensor:
    return values.double().round(decimals=5)
