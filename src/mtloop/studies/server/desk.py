"""What the server does to the database. A token opens one participant's rows, and nothing else names any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.protocol import Request
from mtloop.harness.store.runs import Store, now
from mtloop.harness.store.schema import events, participants, refills
from mtloop.studies.design.people import hashed, mark_finished
from mtloop.studies.events.cells import text_of
from mtloop.studies.events.events import Accept, Event, Submit
from mtloop.studies.events.stored import event_row, read_events
from mtloop.studies.refusal import RefusalError, no_such_link, out_of_step
from mtloop.studies.server.closing import close_step
from mtloop.studies.server.sitting import Sitting
from mtloop.studies.server.views import view
from mtloop.studies.study import Study

MAX_STEP_BYTES = 20_000_000


@dataclass(frozen=True)
class Refill:
    arm: int
    request: Request
    sent: str  # the field's text, with holes for blanks
    answer: dict[str, Any] | None  # if it was asked before


class Desk:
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

    def _sitting(self, connection: sa.Connection, token: str) -> Sitting:
        person = connection.execute(participants.select().where(participants.c.token_sha256 == hashed(token))).first()
        if person is None or person.run_id not in self._studies:
            raise no_such_link()
        return Sitting(connection, self._studies[person.run_id], person)

    def _receive(self, connection: sa.Connection, token: str, batch: Sequence[Event]) -> Sitting:
        sitting = self._sitting(connection, token)
        for step, group in groupby(_new_events(sitting, batch), key=lambda event: event.step):
            if step != sitting.person.step or sitting.step is None:
                raise out_of_step()
            _store(sitting, list(group))
            sitting = self._sitting(connection, token)
        return sitting


def _new_events(sitting: Sitting, batch: Sequence[Event]) -> Sequence[Event]:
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


def _store(sitting: Sitting, new: list[Event]) -> None:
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


def _stored_answer(sitting: Sitting, number: int) -> dict[str, Any] | None:
    query = refills.select().where(refills.c.participant_id == sitting.person.id, refills.c.request == number)
    row = sitting.connection.execute(query).mappings().first()
    return dict(row) if row else None
