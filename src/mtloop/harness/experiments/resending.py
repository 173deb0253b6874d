"""Sends people's templates to systems. Only the system's own answer is stored, timed and charged."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Conversation, ask, warm_up
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import System, template_for, uses_of
from mtloop.harness.core.words import RAW
from mtloop.harness.experiments.arms import GIVEN_WORDS
from mtloop.harness.experiments.made_templates import Made, hash_of
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.tasks import Task, tasks_of
from mtloop.harness.store.outbox import Outbox
from mtloop.harness.store.runs import Arm, Run, Store, insert_run

_CAVEAT = "These templates come from people who edited towards a given reference, with {origin}'s own models."

log = logging.getLogger(__name__)


def resend(
    store: Store,
    origin: Run,
    made: Sequence[Made],
    systems: Sequence[tuple[str, System]],
    settings: Settings,
    resume: bool,
) -> int:
    """Returns the run's id."""
    pair, segments = Pair.parse(settings.pair), [one.segment for one in made]
    stored = settings.model_dump(mode="json") | {"experiment": "templates", "from_run": origin.id}
    provenance = provenance_of(segments, pair, tokenized=False) | {"data_sha256": hash_of(made)}
    provenance |= {"caveat": _CAVEAT.format(**origin.settings)} if origin.experiment == "import" else {}
    wanted = [_arm(label, system) for label, system in systems]
    if not (run := _to_resume(store, settings, provenance, wanted) if resume else None):
        with store.database.writing() as connection:
            run = insert_run(connection, stored, provenance, wanted, segments)
    arms = store.arms(run.id)
    done = [store.finished_segments(arm.id) for arm in arms]
    for _, system in systems if settings.is_timed else ():
        warm_up(system, pair)
    total, warned = len(arms) * len(made), set()
    with progress_bar(f"Run {run.id}", total, sum(map(len, done))) as advance, Outbox(store, advance) as outbox:
        for task in tasks_of(segments, settings.batch, done, settings.is_timed):
            label, system = systems[task.arm]
            outbox.add(arms[task.arm].id, dialogues := list(_answered(system, task, made, pair)))
            if (errors := [one.rounds[0].error for one in dialogues if one.rounds[0].error]) and label not in warned:
                warned.add(label)
                log.warning("%s failed, and later failures are only counted: %s", label, errors[0])
    store.finish_run(run.id)
    return run.id


def _arm(label: str, system: System) -> Arm:
    uses, provenance = uses_of(system), dict(getattr(system, "provenance", {}))
    return Arm(system=label, uses=uses, group=GIVEN_WORDS * (uses in ("prefix", "template")), provenance=provenance)


def _to_resume(store: Store, settings: Settings, provenance: dict[str, Any], wanted: Sequence[Arm]) -> Run | None:
    for run in sorted(store.runs(), key=lambda run: (run.finished is None, run.id), reverse=True):
        if run.experiment != "templates" or run.provenance["data_sha256"] != provenance["data_sha256"]:
            continue
        if settings_of(run).deciding() == settings.deciding():
            if not all(map(Arm.is_same_system, store.arms(run.id), wanted)):
                raise InputError(
                    f"A model or device has changed since run {run.id} began: restore it, or leave out --resume."
                )
            return run
    log.warning("No stored run has these settings and these templates, so a new one begins.")
    return None


def settings_of(run: Run) -> Settings:
    return Settings.of(
        **{key: value for key, value in run.settings.items() if key != "from_run"} | {"experiment": "replay"}
    )


def _answered(system: System, task: Task, made: Sequence[Made], pair: Pair) -> Iterator[Dialogue]:
    uses = uses_of(system)
    talks = [Conversation(f"{task.name}-{one.position}", one, pair, uses, RAW) for one in task.segments]
    requests = [
        replace(talk.request(None), template=template_for(uses, one.template), history=one.history)
        for talk, one in ((talk, made[talk.segment.position]) for talk in talks)
    ]
    for talk, request, answer in zip(talks, requests, ask(system, requests), strict=True):
        talk.record(None, request.template, answer, task.timed)
        yield talk.close("replayed", post_edit(talk.rounds[0].text or "", talk.segment.reference, RAW))
