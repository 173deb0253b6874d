"""Carries out a run, storing each batch of dialogues as it ends."""

import logging
from collections.abc import Iterator, Sequence
from uuid import uuid4

from mtloop.harness.asking import ask
from mtloop.harness.corpus import Segment, data_hash
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.arms import Contender, contenders
from mtloop.harness.experiments.provenance import surroundings
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.loop import converse
from mtloop.harness.measures.scores import unspaced_script
from mtloop.harness.pair import Pair
from mtloop.harness.progress import progress_bar
from mtloop.harness.protocol import Request, System, uses_of
from mtloop.harness.store.records import Run
from mtloop.harness.store.runs import Store
from mtloop.harness.words import word_rule

_BATCHES_SORTED_TOGETHER = 32

log = logging.getLogger(__name__)


def carry_out(
    store: Store, settings: Settings, systems: Sequence[tuple[str, System]], segments: Sequence[Segment], resume: bool
) -> int:
    """Returns the run's id."""
    field, pair = list(contenders(settings, systems)), Pair.parse(settings.pair)
    run = (resume and _to_resume(store, settings, field, segments)) or _begin(store, settings, field, segments)
    arms = store.arms(run.id)
    done = [store.finished_segments(arm.id) for arm in arms]
    if settings.batch == 1 and run.finished is None:
        for _, system in systems:
            _warm_up(system, pair)
    visit = uuid4().hex[:8]  # so that a system never meets one dialogue's name twice
    with progress_bar(f"Run {run.id}", len(field) * len(segments), sum(map(len, done))) as advance:
        for turn, batch in enumerate(_batches(segments, settings.batch)):
            # The arms take turns to go first, so that drift and warm caches favour none.
            for index in [(turn + offset) % len(field) for offset in range(len(field))]:
                contender, name = field[index], f"{visit}-{index}"
                if work := [(one, contender.editor_for(one)) for one in batch if one.position not in done[index]]:
                    dialogues = converse(contender.system, work, name, pair, settings.tokenized, settings.batch == 1)
                    store.add_dialogues(arms[index].id, dialogues)
                    advance(len(dialogues))
    store.finish_run(run.id)
    return run.id


def _begin(store: Store, settings: Settings, field: Sequence[Contender], segments: Sequence[Segment]) -> Run:
    provenance = surroundings() | {
        "data_sha256": data_hash(segments),
        "words": word_rule(settings.tokenized).name,
        "script": unspaced_script(Pair.parse(settings.pair).target, [segment.reference for segment in segments]),
    }
    arms = [contender.arm for contender in field]
    return store.add_run(settings.experiment, settings.model_dump(mode="json"), provenance, arms, segments)


def _to_resume(store: Store, settings: Settings, field: Sequence[Contender], segments: Sequence[Segment]) -> Run | None:
    digest = data_hash(segments)
    alike = [
        run
        for run in store.runs()
        if run.experiment == settings.experiment
        and run.provenance.get("data_sha256") == digest
        and Settings.of(**run.settings).deciding() == settings.deciding()
    ]
    if not alike:
        log.warning("No stored run has these settings and this data, so a new one begins.")
        return None
    run = max(alike, key=lambda run: (run.finished is None, run.id))
    for stored, contender in zip(store.arms(run.id), field, strict=False):
        if not stored.is_same_system(contender.arm):
            raise InputError(
                f"The model or device of {stored.system} has changed since run {run.id} began: "
                "restore it, or leave out --resume."
            )
    return run


def _warm_up(system: System, pair: Pair) -> None:
    """With text from no test set, so that nothing measured is already in a cache."""
    text = "This sentence only warms the system up."
    ask(system, [Request(source=text, pair=pair, draft=text if uses_of(system) == "draft" else None)])


def _batches(segments: Sequence[Segment], size: int) -> Iterator[Sequence[Segment]]:
    """Segments of like length go together, so that little time is spent on padding."""
    window = size * _BATCHES_SORTED_TOGETHER if size > 1 else 1
    for start in range(0, len(segments), window):
        ordered = sorted(segments[start : start + window], key=lambda segment: len(segment.source))
        yield from (ordered[at : at + size] for at in range(0, len(ordered), size))
