"""Carries out a run, storing each batch of dialogues as it ends."""

import logging
from collections.abc import Iterator, Sequence
from uuid import uuid4

from mtloop.harness.asking import warm_up
from mtloop.harness.corpus import Segment, data_hash
from mtloop.harness.dialogue import Dialogue
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.arms import Contender, contenders
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.loop import converse
from mtloop.harness.pair import Pair
from mtloop.harness.progress import progress_bar
from mtloop.harness.protocol import System
from mtloop.harness.store.records import Run
from mtloop.harness.store.runs import Store, insert_run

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
            warm_up(system, pair)
    visit = uuid4().hex[:8]  # so that a system never meets one dialogue's name twice
    warned: set[str] = set()
    with progress_bar(f"Run {run.id}", len(field) * len(segments), sum(map(len, done))) as advance:
        for turn, batch in enumerate(_batches(segments, settings.batch)):
            # The arms take turns to go first, so that drift and warm caches favour none.
            for index in [(turn + offset) % len(field) for offset in range(len(field))]:
                contender, name = field[index], f"{visit}-{index}"
                if work := [(one, contender.editor_for(one)) for one in batch if one.position not in done[index]]:
                    dialogues = converse(contender.system, work, name, pair, settings.tokenized, settings.batch == 1)
                    store.add_dialogues(arms[index].id, dialogues)
                    _warn_of_first_failure(contender.arm.system, dialogues, warned)
                    advance(len(dialogues))
    store.finish_run(run.id)
    return run.id


def _begin(store: Store, settings: Settings, field: Sequence[Contender], segments: Sequence[Segment]) -> Run:
    provenance = provenance_of(segments, Pair.parse(settings.pair), settings.tokenized)
    arms = [contender.arm for contender in field]
    with store.database.writing() as connection:
        return insert_run(connection, settings.model_dump(mode="json"), provenance, arms, segments)


def _to_resume(store: Store, settings: Settings, field: Sequence[Contender], segments: Sequence[Segment]) -> Run | None:
    digest = data_hash(segments)
    on_this_data = [
        run
        for run in store.runs()
        if run.experiment == settings.experiment and run.provenance.get("data_sha256") == digest
    ]
    alike = [run for run in on_this_data if not _differences(run, settings)]
    if not alike:
        latest = max(on_this_data, key=lambda run: run.id, default=None)
        hint = f" Run {latest.id} differs in: {', '.join(_differences(latest, settings))}." if latest else ""
        log.warning("No stored run has these settings and this data, so a new one begins.%s", hint)
        return None
    run = max(alike, key=lambda run: (run.finished is None, run.id))
    for stored, contender in zip(store.arms(run.id), field, strict=False):
        if not stored.is_same_system(contender.arm):
            raise InputError(
                f"The model or device of {stored.system} has changed since run {run.id} began: "
                "restore it, or leave out --resume."
            )
    return run


def _differences(run: Run, settings: Settings) -> list[str]:
    stored = Settings.of(**run.settings).deciding()
    return [key for key, value in settings.deciding().items() if stored[key] != value]


def _warn_of_first_failure(system: str, dialogues: Sequence[Dialogue], warned: set[str]) -> None:
    for dialogue in dialogues:
        for past in dialogue.rounds:
            if past.error is not None and system not in warned:
                warned.add(system)
                line = dialogue.segment.position + 1
                log.warning("%s failed on line %d, and later failures are only counted: %s", system, line, past.error)


def _batches(segments: Sequence[Segment], size: int) -> Iterator[Sequence[Segment]]:
    """Segments of like length go together, so that little time is spent on padding."""
    window = size * _BATCHES_SORTED_TOGETHER if size > 1 else 1
    for start in range(0, len(segments), window):
        ordered = sorted(segments[start : start + window], key=lambda segment: len(segment.source))
        yield from (ordered[at : at + size] for at in range(0, len(ordered), size))
