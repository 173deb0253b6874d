"""What a study stores beside its run: participants, their steps, their events, and the systems' answers to them."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import islice, starmap
from typing import Any, Literal, Self, TypeVar, cast

import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Arm, Provenance, Store, insert_dialogue, insert_dialogues, insert_run, now
from mtloop.harness.store.schema import (
    arms,
    dialogues,
    efforts,
    events,
    first_responses,
    measures,
    participants,
    refills,
    reports,
    runs,
    steps,
)

QUESTIONNAIRES = ("before", "block", "end")  # the kinds of step that ask questions, named for their moments

_ITEM_LETTERS = "bcdfghjklmnpqrstvwxz"  # so that no spreadsheet takes an item for a number or a date
_DIALOGUES_AT_ONCE = 1000
_AT_THE_START = {"step": 0, "next_event": 0, "step_bytes": 0}

_Record = TypeVar("_Record")


@dataclass(frozen=True, kw_only=True)
class Participant:
    id: int
    run_id: int
    code: str  # P01, P02 and so on
    slot: int | None  # the place in the balanced design; None after withdrawal
    steps: int  # how many there are
    step: int  # the number of the current one, from 0
    next_event: int
    step_bytes: int  # logged so far in the current step
    last_seen: datetime | None  # UTC


@dataclass(frozen=True)
class Step:
    """One screen of a participant's itinerary."""

    kind: Literal["consent", "before", "instructions", "tutorial", "practice", "segment", "block", "end"]
    condition: int | None = None
    block: int | None = None
    segment: int | None = None  # practice segments count down from -1
    position: int | None = None  # among the person's segments, from 1

    @property
    def is_editing(self) -> bool:
        return self.kind in ("practice", "segment")


@dataclass(frozen=True)
class StoredEvent:
    number: int
    step: int
    ms: float
    kind: str
    data: Json  # the fields that belong to its kind


@dataclass(frozen=True, kw_only=True)
class StoredAnswer:
    """What a system made of a request: either a response or an error."""

    response: str | None
    error: str | None
    ms: float | None
    details: Json | None


@dataclass(frozen=True, kw_only=True)
class StoredRefill(StoredAnswer):
    queue_ms: float  # in line behind other requests, before `ms` began


@dataclass(frozen=True, kw_only=True)
class StoredEffort:
    """What a person's dialogue has beyond a simulated one."""

    item: str  # names the translation to raters
    position: int  # among the person's segments, from 1
    block: int
    numbers: dict[str, float]  # times, keystrokes and pauses, by name


def new_item() -> str:
    """It tells a rater nothing of the person or the condition."""
    return "".join([_ITEM_LETTERS[byte % len(_ITEM_LETTERS)] for byte in secrets.token_bytes(12)])


@dataclass(frozen=True)
class Progress:
    participant: Participant
    step: Step | None  # None after the last, and after withdrawal
    segments_done: int


@dataclass(frozen=True)
class PlannedSegment:
    code: str  # of the participant
    condition: int
    block: int
    segment: int
    position: int


@dataclass(frozen=True)
class EventAtStep:
    code: str  # of the participant
    step: Step
    event: StoredEvent


class StudyTransaction:
    """Its reads see one state of the database, and its writes are stored together or not at all."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    @classmethod
    @contextmanager
    def reading(cls, store: Store) -> Iterator[Self]:
        with store.database.reading() as connection:
            yield cls(connection)

    @classmethod
    @contextmanager
    def writing(cls, store: Store) -> Iterator[Self]:
        with store.database.writing() as connection:
            yield cls(connection)

    def add_study(
        self,
        settings: Json,
        provenance: Provenance,
        its_arms: Sequence[Arm],
        its_segments: Sequence[Segment],
        firsts: Sequence[Mapping[int, StoredAnswer]],
    ) -> int:
        """Returns the run's id. `firsts` has each arm's first responses, by the position of the segment."""
        run = insert_run(self._connection, settings, provenance, its_arms, its_segments)
        stored = self._connection.scalars(sa.select(arms.c.id).where(arms.c.run_id == run.id).order_by(arms.c.id)).all()
        for arm, answers in zip(stored, firsts, strict=True):
            if rows := [{"arm_id": arm, "segment": segment, **vars(one)} for segment, one in answers.items()]:
                self._connection.execute(first_responses.insert(), rows)
        return run.id

    def add_finished_study(
        self,
        settings: Json,
        provenance: Provenance,
        its_arms: Sequence[Arm],
        its_segments: Sequence[Segment],
        work: Iterable[tuple[str, Dialogue, StoredEffort]],
    ) -> int:
        """For work that was done elsewhere, each piece with the name of its arm. Returns the run's id."""
        run, work = insert_run(self._connection, settings, provenance, its_arms, its_segments).id, iter(work)
        arm_ids = {row.system: row.id for row in self._connection.execute(arms.select().where(arms.c.run_id == run))}
        while some := list(islice(work, _DIALOGUES_AT_ONCE)):
            identities = insert_dialogues(self._connection, [(arm_ids[arm], dialogue) for arm, dialogue, _ in some])
            rows = [{"dialogue_id": one, **vars(effort)} for one, (*_, effort) in zip(identities, some, strict=True)]
            self._connection.execute(efforts.insert(), rows)
        self.mark_finished(run)
        return run

    def replace_settings(self, run: int, settings: Json) -> None:
        self._connection.execute(runs.update().where(runs.c.id == run), {"settings": settings})

    def mark_finished(self, run: int) -> None:
        """A study is finished while nobody has a step left."""
        busy = sa.exists().where(participants.c.run_id == run, participants.c.step < participants.c.steps)
        finished = None if self._connection.scalar(busy.select()) else now()
        self._connection.execute(runs.update().where(runs.c.id == run), {"finished": finished})

    def participants(self, run: int) -> list[Participant]:
        """In the order of enrolment, with those who have withdrawn."""
        query = participants.select().where(participants.c.run_id == run).order_by(participants.c.id)
        return [_record(Participant, row) for row in self._connection.execute(query)]

    def participant_with_code(self, run: int, code: str) -> Participant | None:
        return self._one(Participant, participants, participants.c.run_id == run, participants.c.code == code)

    def participant_with_token(self, token_sha256: str) -> Participant | None:
        return self._one(Participant, participants, participants.c.token_sha256 == token_sha256)

    def add_participant(self, run: int, code: str, slot: int, token_sha256: str, itinerary: Sequence[Step]) -> None:
        values = {"run_id": run, "code": code, "slot": slot, "token_sha256": token_sha256, "steps": len(itinerary)}
        identity = self._connection.scalar(participants.insert().returning(participants.c.id), values | _AT_THE_START)
        rows = [{"participant_id": identity, "number": number, **vars(step)} for number, step in enumerate(itinerary)]
        self._connection.execute(steps.insert(), rows)

    def replace_token(self, person: Participant, token_sha256: str) -> None:
        self._update(person, token_sha256=token_sha256)

    def move_on(self, person: Participant, *, step: int, next_event: int, step_bytes: int) -> None:
        self._update(person, step=step, next_event=next_event, step_bytes=step_bytes, last_seen=now())
        if step == person.steps:
            self.mark_finished(person.run_id)

    def erase(self, person: Participant) -> None:
        """Only the code stays. The deleted rows' bytes stay in the files until `Database.purge`."""
        its_arms, execute = sa.select(arms.c.id).where(arms.c.run_id == person.run_id), self._connection.execute
        for table in (events, refills, steps):
            execute(table.delete().where(table.c.participant_id == person.id))
        execute(dialogues.delete().where(dialogues.c.arm_id.in_(its_arms), dialogues.c.editor == person.code))
        execute(measures.delete().where(measures.c.arm_id.in_(its_arms)))
        execute(reports.delete())
        self._update(person, slot=None, token_sha256=None, last_seen=None, steps=0, **_AT_THE_START)
        self.mark_finished(person.run_id)

    def step(self, person: Participant, number: int) -> Step | None:
        return self._one(Step, steps, steps.c.participant_id == person.id, steps.c.number == number)

    def segments_under(self, person: Participant, condition: int) -> dict[int, int]:
        """Their positions in the texts, by step. Practice is left out."""
        which = steps.c.participant_id == person.id, steps.c.condition == condition, steps.c.kind == "segment"
        return {row.number: row.segment for row in self._connection.execute(steps.select().where(*which))}

    def events_of_step(self, person: Participant, step: int, kind: str | None = None) -> list[StoredEvent]:
        of_kind = [] if kind is None else [events.c.kind == kind]
        return _events(self._connection, person.id, events.c.step == step, *of_kind)

    def events_of_steps(self, person: Participant, its_steps: range, kinds: Collection[str]) -> list[StoredEvent]:
        within = events.c.step.between(its_steps.start, its_steps.stop - 1)
        return _events(self._connection, person.id, within, events.c.kind.in_(kinds))

    def events_between(self, person: Participant, first: int, last: int) -> list[StoredEvent]:
        """By their numbers, with both ends."""
        return _events(self._connection, person.id, events.c.number.between(first, last))

    def add_events(self, person: Participant, new: Sequence[StoredEvent]) -> None:
        self._connection.execute(events.insert(), [{"participant_id": person.id, **vars(event)} for event in new])

    def first_response(self, arm: int, segment: int) -> StoredAnswer | None:
        stored = first_responses.c
        return self._one(StoredAnswer, first_responses, stored.arm_id == arm, stored.segment == segment)

    def refill(self, person: Participant, request: int) -> StoredRefill | None:
        """`request` is the number of the event that asked for it."""
        return self._one(StoredRefill, refills, refills.c.participant_id == person.id, refills.c.request == request)

    def refills_from(self, person: Participant, request: int) -> dict[int, StoredRefill]:
        """That one and all later ones, by request."""
        query = refills.select().where(refills.c.participant_id == person.id, refills.c.request >= request)
        return {row.request: _record(StoredRefill, row) for row in self._connection.execute(query)}

    def add_refill(self, person: Participant, request: int, refill: StoredRefill) -> None:
        self._connection.execute(refills.insert(), {"participant_id": person.id, "request": request, **vars(refill)})

    def own_first_response(self, person: Participant, step: int) -> StoredRefill | None:
        """One that was made for this person alone. It is kept among the refills, under a number that no event has."""
        return self.refill(person, -1 - step)

    def add_own_first_response(self, person: Participant, step: int, answer: StoredRefill) -> None:
        self.add_refill(person, -1 - step, answer)

    def add_dialogue(self, arm: int, dialogue: Dialogue, effort: StoredEffort) -> None:
        identity = insert_dialogue(self._connection, arm, dialogue)
        self._connection.execute(efforts.insert(), {"dialogue_id": identity, **vars(effort)})

    def _one(self, record: type[_Record], table: sa.Table, *which: sa.ColumnElement[bool]) -> _Record | None:
        row = self._connection.execute(table.select().where(*which)).first()
        return None if row is None else _record(record, row)

    def _update(self, person: Participant, **values: object) -> None:
        self._connection.execute(participants.update().where(participants.c.id == person.id), values)


def efforts_of(store: Store, arm: int) -> dict[int, StoredEffort]:
    """By the id of the dialogue."""
    with store.database.reading() as connection:
        rows = connection.execute(efforts.select().join(dialogues).where(dialogues.c.arm_id == arm))
        return {row.dialogue_id: _record(StoredEffort, row) for row in rows}


def planned_dialogues(store: Store, run: int) -> int:
    query = sa.select(sa.func.count()).select_from(steps.join(participants))
    with store.database.reading() as connection:
        return connection.execute(query.where(participants.c.run_id == run, steps.c.kind == "segment")).scalar_one()


def planned_segments(store: Store, run: int, codes: Collection[str]) -> list[PlannedSegment]:
    """Person by person, in the order in which each will work."""
    query = sa.select(participants.c.code, steps).join_from(participants, steps)
    query = query.where(participants.c.run_id == run, participants.c.code.in_(codes), steps.c.kind == "segment")
    with store.database.reading() as connection:
        rows = connection.execute(query.order_by(participants.c.id, steps.c.number))
        return [_record(PlannedSegment, row) for row in rows]


def progress_of(store: Store, run: int) -> list[Progress]:
    """Of each participant, in the order of enrolment."""
    current = sa.and_(steps.c.participant_id == participants.c.id, steps.c.number == participants.c.step)
    done = sa.select(sa.func.count()).select_from(dialogues.join(arms))
    done = done.where(arms.c.run_id == run, dialogues.c.editor == participants.c.code)
    query = sa.select(participants, steps, done.scalar_subquery().label("done"))
    query = query.select_from(participants.outerjoin(steps, current)).where(participants.c.run_id == run)
    with store.database.reading() as connection:
        return [
            Progress(_record(Participant, row), _record(Step, row) if row.kind else None, row.done)
            for row in connection.execute(query.order_by(participants.c.id))
        ]


def events_of_dialogue(store: Store, run: int, dialogue: Dialogue) -> list[StoredEvent]:
    query = sa.select(participants.c.id, steps.c.number).join_from(participants, steps)
    query = query.where(participants.c.run_id == run, participants.c.code == dialogue.editor)
    with store.database.reading() as connection:
        person, step = connection.execute(query.where(steps.c.segment == dialogue.segment.position)).one()
        return _events(connection, person, events.c.step == step)


def editing_events(store: Store, run: int) -> Iterator[EventAtStep]:
    """Of all segments, practice included. They are read as they are needed, since there may be millions."""
    return _events_at_steps(store, run, steps.c.segment.is_not(None), events.c.number)


def questionnaire_events(store: Store, run: int) -> list[EventAtStep]:
    """A questionnaire logs one event, which holds its answers."""
    return list(_events_at_steps(store, run, steps.c.kind.in_(QUESTIONNAIRES), steps.c.number))


def _events_at_steps(
    store: Store, run: int, which: sa.ColumnElement[bool], order: sa.Column[int]
) -> Iterator[EventAtStep]:
    """`order` applies within one person's events."""
    its_step = sa.and_(steps.c.participant_id == events.c.participant_id, steps.c.number == events.c.step)
    of_step = steps.c.kind, steps.c.condition, steps.c.block, steps.c.segment, steps.c.position
    of_event = events.c.number, events.c.step, events.c.ms, events.c.kind, events.c.data
    query = sa.select(participants.c.code, *of_event, *of_step)
    query = query.select_from(participants.join(events).join(steps, its_step))
    query = query.where(participants.c.run_id == run, which)
    with store.database.reading() as connection:
        for code, number, step, ms, kind, data, *place in connection.execute(query.order_by(participants.c.id, order)):
            yield EventAtStep(code, Step(*place), StoredEvent(number, step, ms, kind, data))


def _events(connection: sa.Connection, participant: int, *which: sa.ColumnElement[bool]) -> list[StoredEvent]:
    query = sa.select(events.c.number, events.c.step, events.c.ms, events.c.kind, events.c.data)
    rows = connection.execute(query.where(events.c.participant_id == participant, *which))
    # Sorted here, as ORDER BY would lead SQLite to scan all of a person's events to find those of one step.
    return sorted(starmap(StoredEvent, rows), key=lambda event: event.number)


def _record(record: type[_Record], row: sa.Row[Any]) -> _Record:
    """The dataclass `record`, with each field from the column of the same name."""
    return record(**{field.name: getattr(row, field.name) for field in fields(cast(Any, record))})
