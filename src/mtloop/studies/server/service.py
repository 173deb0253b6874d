"""What the server does to the database. A token opens one participant's rows, and nothing else names any."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby, pairwise
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.protocol import Request
from mtloop.harness.store.runs import Store, insert_dialogue, now
from mtloop.harness.store.schema import efforts, events, participants, refills
from mtloop.studies.design.participants import hashed, mark_finished
from mtloop.studies.events.activity import effort_of
from mtloop.studies.events.events import (
    Accept,
    Event,
    RefusalError,
    Submit,
    event_row,
    no_such_link,
    out_of_step,
    read_events,
)
from mtloop.studies.events.text_field import text_of
from mtloop.studies.server.session import ParticipantSession, view
from mtloop.studies.study import Study

MAX_STEP_BYTES = 20_000_000


@dataclass(frozen=True)
class Refill:
    arm: int
    request: Request
    sent: str  # the field's text, with holes for blanks
    answer: dict[str, Any] | None  # if it was asked before


class StudyService:
    def __init__(self, store: Store, studies: Sequence[Study]) -> None:
        self._database = store.database
        self._studies = {study.run.id: study for study in studies}

    def check(self, token: str) -> None:
        with self._database.reading() as connection:
            self._sitting(connection, token)

    def state(self, token: str) -> dict[str, Any]:
        with self._database.reading() as connection:
            return view(self._sitting(connection, token))

    def receive(self, token: str, batch: Sequence[Event]) -> int:
        """Stores the events that are new, and returns the number of the one that must come next."""
        with self._database.writing() as connection:
            return int(self._receive(connection, token, batch).person.next_event)

    def prepare(self, token: str, batch: Sequence[Event], number: int) -> Refill:
        """The request that event `number` makes. Its template comes from the log, so the two cannot disagree."""
        with self._database.writing() as connection:
            sitting = self._receive(connection, token, batch)
            log = [event for event in sitting.events() if event.number <= number]
            if not log or (log[-1].number, log[-1].kind) != (number, "refill"):
                raise RefusalError(422, "No refill was asked for at that event.")
            if not (sitting.step and sitting.step.is_editing and sitting.condition.task == "interactive"):
                raise RefusalError(422, "There are no refills in this part of the study.")
            transcript = sitting.transcript(log)
            *earlier, turn = transcript.turns
            if not turn.revision.template.blanks:
                raise RefusalError(422, "A refill needs a blank.")
            request = sitting.conversation(earlier, {}).request(turn.revision)
            return Refill(sitting.arm.id, request, text_of(transcript.cells), _stored_answer(sitting, number))

    def keep(self, token: str, number: int, answer: dict[str, Any]) -> dict[str, Any]:
        """Returns the answer that stands, which is the first that was stored."""
        with self._database.writing() as connection:
            sitting = self._sitting(connection, token)
            if _stored_answer(sitting, number) is None:
                connection.execute(refills.insert(), {"participant_id": sitting.person.id, "request": number, **answer})
            return _stored_answer(sitting, number) or answer

    def _sitting(self, connection: sa.Connection, token: str) -> ParticipantSession:
        person = connection.execute(participants.select().where(participants.c.token_sha256 == hashed(token))).first()
        if person is None or person.run_id not in self._studies:
            raise no_such_link()
        return ParticipantSession(connection, self._studies[person.run_id], person)

    def _receive(self, connection: sa.Connection, token: str, batch: Sequence[Event]) -> ParticipantSession:
        sitting = self._sitting(connection, token)
        for step, group in groupby(_new_events(sitting, batch), key=lambda event: event.step):
            if step != sitting.person.step or sitting.step is None:
                raise out_of_step()
            _store(sitting, list(group))
            sitting = self._sitting(connection, token)
        return sitting


def _new_events(sitting: ParticipantSession, batch: Sequence[Event]) -> Sequence[Event]:
    """An event that comes again must be the one that is stored. If not, two windows are writing one log."""
    person = sitting.person
    if any(later.number != earlier.number + 1 for earlier, later in pairwise(batch)):
        raise RefusalError(422, "Events must be numbered one after another.")
    if batch and batch[0].number > person.next_event:
        raise out_of_step()
    if again := [event for event in batch if event.number < person.next_event]:
        stored = read_events(sitting.connection, person.id, events.c.number.between(again[0].number, again[-1].number))
        if stored != again:
            raise out_of_step()
    return batch[len(again) :]


def _store(sitting: ParticipantSession, new: list[Event]) -> None:
    """`new` are all of the current step."""
    person, last = sitting.person, new[-1]
    size = person.step_bytes + sum(len(event.model_dump_json()) for event in new)
    if size > MAX_STEP_BYTES:
        raise RefusalError(413, f"The log of one step is over {MAX_STEP_BYTES:,} bytes.")
    if any(isinstance(event, Accept | Submit) for event in new[:-1]):
        raise out_of_step()
    if sitting.step and not sitting.step.is_editing and any(event.kind != "submit" for event in new):
        raise RefusalError(422, "Only segments are logged.")
    sitting.connection.execute(events.insert(), [event_row(person.id, event) for event in new])
    progress = {"next_event": last.number + 1, "step_bytes": size, "last_seen": now()}
    if isinstance(last, Accept | Submit):
        close_step(sitting, last)
        progress |= {"step": person.step + 1, "step_bytes": 0}
    sitting.connection.execute(participants.update().where(participants.c.id == person.id), progress)
    if progress.get("step") == person.steps:
        mark_finished(sitting.connection, person.run_id)


def _stored_answer(sitting: ParticipantSession, number: int) -> dict[str, Any] | None:
    query = refills.select().where(refills.c.participant_id == sitting.person.id, refills.c.request == number)
    row = sitting.connection.execute(query).mappings().first()
    return dict(row) if row else None


_ITEM_LETTERS = "bcdfghjklmnpqrstvwxz"  # so that no spreadsheet takes an item for a number or a date


def close_step(sitting: ParticipantSession, event: Accept | Submit) -> None:
    step = sitting.step
    if step is None or step.is_editing != isinstance(event, Accept):
        raise RefusalError(422, f"This step does not end with {event.kind}.")
    if isinstance(event, Accept):
        _close_segment(sitting, event)
        return
    questions = {question.id: question for question in sitting.study.design.asked(step.kind)}
    if event.answers.keys() - questions.keys() or not all(
        question.accepts(event.answers.get(name)) for name, question in questions.items()
    ):
        raise RefusalError(422, "The answers do not fit the questions.")


def _close_segment(sitting: ParticipantSession, event: Accept) -> None:
    log = sitting.events()
    transcript, effort = sitting.transcript(log), effort_of(log)
    closing = transcript.revision
    if transcript.text != event.text:
        raise RefusalError(422, "The log does not give the accepted text.")
    if closing.template.blanks or not closing.text or not effort.ms:
        raise RefusalError(422, "The text is not finished.")
    if sitting.step is None or sitting.step.kind == "practice":
        return
    dialogue = sitting.conversation(transcript.turns, effort.waits).close(sitting.person.code, closing)
    numbers = asdict(effort) | {"queue_ms": sum(past.details.get("queue_ms", 0) for past in dialogue.rounds[1:])}
    del numbers["waits"]
    row = {
        "dialogue_id": insert_dialogue(sitting.connection, sitting.arm.id, dialogue),
        "item": "".join(secrets.choice(_ITEM_LETTERS) for _ in range(12)),
        "position": sitting.step.position,
        "block": sitting.step.block,
        "numbers": numbers,
    }
    sitting.connection.execute(efforts.insert(), row)
