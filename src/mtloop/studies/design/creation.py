"""Freezes a study: its design, its first responses and its participants are stored together or not at all."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer, Conversation, ask, warm_up
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import Response, System, close, expect_segments, uses_of
from mtloop.harness.core.words import RAW
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.plugins.names import Named
from mtloop.harness.store import schema
from mtloop.harness.store.database import Location, check_usable
from mtloop.harness.store.runs import Arm, Store, insert_run
from mtloop.studies.design.design import MAX_SEGMENT_CHARACTERS, Condition, Design
from mtloop.studies.design.participants import enrol
from mtloop.studies.design.study_file import read_study
from mtloop.studies.study import practice_segments

log = logging.getLogger(__name__)


def create_study(file: Path, db: Location, device: str) -> tuple[int, dict[str, str]]:
    """Returns the run's id, and each participant's token."""
    design, segments = read_study(file)
    check_usable(db)
    pair = Pair.parse(design.pair)
    given = [segment for segment in [*segments, *practice_segments(design)] if segment.source]
    with ExitStack() as closing:
        systems = _loaded(design, file, device, len(segments), closing)
        arms = [_arm(condition, systems.get(condition.system or "")) for condition in design.conditions]
        # Conditions that share a system start from the same text.
        firsts = {name: _first_responses(name, system, given, pair) for name, system in systems.items()}
    with Store(db, create=True) as store, store.database.writing() as connection:
        provenance = provenance_of(segments, pair, tokenized=False)
        run = insert_run(connection, design.model_dump(mode="json"), provenance, arms, segments)
        stored = connection.execute(schema.arms.select().where(schema.arms.c.run_id == run.id).order_by("id")).all()
        for arm, condition in zip(stored, design.conditions, strict=True):
            if condition.system:
                rows = [row | {"arm_id": arm.id} for row in firsts[condition.system]]
                connection.execute(schema.first_responses.insert(), rows)
        return run.id, enrol(connection, run.id, design, design.participants)


def answer_row(answer: Answer) -> dict[str, Any]:
    """An answer as it is stored. One that the editor could not hold is a failure."""
    if len(answer.response.text) > MAX_SEGMENT_CHARACTERS:
        answer = Answer(Response(error=f"The response is over {MAX_SEGMENT_CHARACTERS:,} characters."))
    response = answer.response
    text = response.text if response.error is None else None
    return {"response": text, "error": response.error, "ms": answer.ms, "details": dict(response.details) or None}


def _loaded(design: Design, file: Path, device: str, segments: int, closing: ExitStack) -> dict[str, System]:
    systems: dict[str, System] = {}
    mistakes = []
    for number, condition in enumerate(design.conditions, 1):
        if condition.system and condition.system not in systems:
            try:
                systems[condition.system] = Named.parse(condition.system).load(
                    Pair.parse(design.pair), device, design.numerics
                )
                closing.callback(close, systems[condition.system])
                expect_segments(systems[condition.system], segments, segments)
            except InputError as error:
                mistakes.append(f"conditions[{number}].system: {str(error).rstrip('.')}")
    if mistakes:
        raise InputError(f"{file} names systems that do not load. {'; '.join(mistakes)}.")
    return systems


def _arm(condition: Condition, system: System | None) -> Arm:
    uses = uses_of(system) if system else "source"
    return Arm(system=condition.name, uses=uses, provenance=dict(getattr(system, "provenance", {})))


def _first_responses(name: str, system: System, segments: Sequence[Segment], pair: Pair) -> list[dict[str, Any]]:
    warm_up(system, pair)
    rows: list[dict[str, Any]] = []
    with progress_bar(f"First responses of {name}", len(segments)) as advance:
        for segment in segments:
            request = Conversation(f"first-{segment.position}", segment, pair, uses_of(system), RAW).request(None)
            rows.append({"segment": segment.position} | answer_row(ask(system, [request])[0]))
            advance(1)
    if failed := [row for row in rows if row["error"] is not None]:
        log.warning(
            "%s failed on %d of %d segments, which people will begin with an empty field: %s",
            *(name, len(failed), len(rows), failed[0]["error"]),
        )
    if empty := [row["segment"] + 1 for row in rows if row["error"] is None and not row["response"].strip()]:
        log.warning("%s gave no text for %d segments, the first of them line %d.", name, len(empty), empty[0])
    return rows
