"""Carries out a run, storing its dialogues as they end."""

import logging
from collections.abc import Sequence

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.resuming import run_to_resume
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.tasks import Task, Team, tasks_of
from mtloop.harness.store.outbox import Outbox
from mtloop.harness.store.runs import Arm, Run, Store, insert_run

log = logging.getLogger(__name__)


def carry_out(store: Store, settings: Settings, team: Team, segments: Sequence[Segment], resume: bool) -> int:
    """Returns the run's id."""
    resumed = run_to_resume(store, settings, team.arms, segments) if resume else None
    run = resumed or _begin(store, settings, team.arms, segments)
    arms = store.arms(run.id)
    done = [store.finished_segments(arm.id) for arm in arms]
    total, stored = len(arms) * len(segments), sum(map(len, done))
    timed = Settings.of(**run.settings).is_timed
    if resumed and stored < total and settings.has_workers:
        timed = False
        _hand_to_workers(store, run, settings)
    warned: set[str] = set()
    with progress_bar(f"Run {run.id}", total, stored) as advance, Outbox(store, advance) as outbox:

        def deliver(task: Task, dialogues: Sequence[Dialogue]) -> None:
            outbox.add(arms[task.arm].id, dialogues)
            _warn_of_first_failure(arms[task.arm].system, dialogues, warned)

        team.work(tasks_of(segments, settings.batch, done, timed), deliver)
    store.finish_run(run.id)
    return run.id


def _begin(store: Store, settings: Settings, arms: Sequence[Arm], segments: Sequence[Segment]) -> Run:
    provenance = provenance_of(segments, Pair.parse(settings.pair), settings.tokenized)
    with store.database.writing() as connection:
        return insert_run(connection, settings.model_dump(mode="json"), provenance, arms, segments)


def _hand_to_workers(store: Store, run: Run, settings: Settings) -> None:
    """Times of the first few segments would stand in a table beside figures of them all."""
    store.drop_times(run.id, run.settings | settings.model_dump(include={"workers", "ray"}))
    if Settings.of(**run.settings).is_timed:
        log.warning("Workers measure no latency, so run %d has dropped the times that it had.", run.id)


def _warn_of_first_failure(system: str, dialogues: Sequence[Dialogue], warned: set[str]) -> None:
    for dialogue in dialogues:
        for past in dialogue.rounds:
            if past.error is not None and system not in warned:
                warned.add(system)
                line = dialogue.segment.position + 1
                log.warning("%s failed on line %d, and later failures are only counted: %s", system, line, past.error)
