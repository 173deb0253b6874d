"""The events of a browser's log. docs/reference/study-data.md describes each."""

from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, StrictInt, StringConstraints, TypeAdapter

from mtloop.harness.store.schema import events
from mtloop.studies.design.design import MAX_ANSWER_CHARACTERS

MAX_EVENTS_AT_ONCE = 500
MAX_HOLES = 100  # in one response

Count = Annotated[int, Field(ge=0, lt=2**31)]
Label = Annotated[str, StringConstraints(max_length=100)]
Shown = Literal["▢", " ▢", "▢ "]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Logged(Strict):
    number: Count  # among all of one participant's events
    step: Count
    ms: float = Field(ge=0, le=1e11)  # on the clock of its step


class Splice(Strict):
    """In code points."""

    at: Count
    remove: Count
    text: str


class Hole(Strict):
    """A blank that the system left. Neither its sign nor its space is part of the response."""

    at: Count  # in its splice's text
    shown: Shown


class Filling(Splice):
    holes: tuple[Hole, ...] = Field((), max_length=MAX_HOLES)


class Mark(Logged):
    kind: Literal["start", "pause", "focus", "blur", "paste", "refill"]


class Key(Logged):
    kind: Literal["key"]
    key: Label
    modifiers: Label = ""


class Caret(Logged):
    kind: Literal["caret"]
    start: Count
    end: Count


class Edit(Logged, Splice):
    kind: Literal["edit"]
    how: Label = ""


class Restore(Logged):
    kind: Literal["undo", "redo"]
    to: int = Field(ge=-1, lt=2**31)  # the event after which the text stood so; -1 for the first response


class Fill(Logged):
    """A response has arrived. Its splices apply one after another, and are none if the person has written over it."""

    kind: Literal["fill"]
    request: Count
    splices: tuple[Filling, ...]
    used: bool = True


class Failure(Logged):
    kind: Literal["failure"]
    request: Count


class Accept(Logged):
    kind: Literal["accept"]
    text: str


class Submit(Logged):
    """Ends a step that is not a segment."""

    kind: Literal["submit"]
    answers: dict[Label, StrictInt | Annotated[str, StringConstraints(max_length=MAX_ANSWER_CHARACTERS)]] = {}


Event = Annotated[Mark | Key | Caret | Edit | Restore | Fill | Failure | Accept | Submit, Field(discriminator="kind")]


class Batch(Strict):
    events: tuple[Event, ...] = Field(max_length=MAX_EVENTS_AT_ONCE)


class RefillRequest(Batch):
    request: Count


_COLUMNS = {"number", "step", "ms", "kind"}
_adapter: TypeAdapter[Event] = TypeAdapter(Event)


def event_row(participant: int, event: Event) -> dict[str, Any]:
    data = event.model_dump(mode="json", exclude=_COLUMNS)
    return {"participant_id": participant, "data": data, **event.model_dump(include=_COLUMNS)}


def read_events(connection: sa.Connection, participant: int, *which: sa.ColumnElement[bool]) -> list[Event]:
    query = sa.select(events.c.data, events.c.number, events.c.step, events.c.ms, events.c.kind)
    # Sorted here, as ORDER BY would lead SQLite to scan all of a person's events to find those of one step.
    query = query.where(events.c.participant_id == participant, *which)
    rows = sorted(connection.execute(query), key=lambda row: row.number)
    return [
        _adapter.validate_python(data | {"number": number, "step": step, "ms": ms, "kind": kind})
        for data, number, step, ms, kind in rows
    ]


class RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def no_such_link() -> RefusalError:
    return RefusalError(404, "This link does not work. Please ask the person who sent it for a new one.")


def out_of_step() -> RefusalError:
    return RefusalError(409, "This link has been used in another window.")
