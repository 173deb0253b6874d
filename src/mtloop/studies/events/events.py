"""The events that a browser logs, and the refusals that it may get. docs/reference/study-data.md describes each."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StringConstraints, TypeAdapter

from mtloop.harness.core.completion import MAX_ALTERNATIVES
from mtloop.harness.store.studies import StoredEvent
from mtloop.studies.design.design import MAX_ANSWER_CHARACTERS

MAX_EVENTS_AT_ONCE = 500
MAX_CHARACTERS = 20_000  # in a text: twice what the field lets a person type
MAX_SUGGESTION_CHARACTERS = 1000
MAX_HOLES = 100  # in one response

Count = Annotated[int, Field(ge=0, lt=2**31)]
Label = Annotated[str, StringConstraints(max_length=100)]
Duration = Annotated[float, Field(ge=0, le=1e11)]  # in ms
Suggestion = Annotated[str, StringConstraints(max_length=MAX_SUGGESTION_CHARACTERS)]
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


class Show(Logged):
    """Suggestions have come for the caret. The first stands in grey, and is no part of the text."""

    kind: Literal["show"]
    at: Count
    texts: tuple[Suggestion, ...] = Field(min_length=1, max_length=1 + MAX_ALTERNATIVES)
    waited_ms: Duration
    system_ms: Duration | None = None


class Choose(Logged):
    kind: Literal["choose"]
    rank: Count  # among the texts of the last `Show`


class Hide(Logged):
    kind: Literal["hide"]
    shown_ms: Duration


class Miss(Logged):
    """A request for suggestions has led to none."""

    kind: Literal["miss"]
    why: Literal["empty", "late", "failed"]
    waited_ms: Duration
    system_ms: Duration | None = None


class Insert(Logged):
    """The person chose one of the aids beside the editor. The edit that puts it in follows."""

    kind: Literal["term", "match"]
    entry: Count  # among those shown of its kind


class Accept(Logged):
    kind: Literal["accept"]
    text: str
    to: Count | None = None  # in a document: the step that the person opens, if it is not the next one to do


class Leave(Logged):
    """The person goes back in a document, from a segment that they have not accepted yet."""

    kind: Literal["leave"]
    text: str
    to: Count


class Submit(Logged):
    """Ends a step that is not a segment."""

    kind: Literal["submit"]
    answers: dict[Label, StrictInt | Annotated[str, StringConstraints(max_length=MAX_ANSWER_CHARACTERS)]] = {}


_OfSuggestions = Show | Choose | Hide | Miss
Event = Annotated[
    _OfSuggestions | Mark | Key | Caret | Edit | Restore | Fill | Failure | Insert | Accept | Leave | Submit,
    Field(discriminator="kind"),
]

Ending = Accept | Leave | Submit  # after one of these, the person is at another step


class Batch(Strict):
    events: tuple[Event, ...] = Field(max_length=MAX_EVENTS_AT_ONCE)


class RefillRequest(Batch):
    request: Count


_COLUMNS = {"number", "step", "ms", "kind"}
_adapter: TypeAdapter[Event] = TypeAdapter(Event)


def to_stored(events: Iterable[Event]) -> list[StoredEvent]:
    return [
        StoredEvent(data=event.model_dump(mode="json", exclude=_COLUMNS), **event.model_dump(include=_COLUMNS))
        for event in events
    ]


def from_stored(events: Iterable[StoredEvent]) -> list[Event]:
    return [
        _adapter.validate_python(one.data | {"number": one.number, "step": one.step, "ms": one.ms, "kind": one.kind})
        for one in events
    ]


def characters_written(event: Event) -> int:
    """The most by which it can make the text longer than it has ever been."""
    if isinstance(event, Fill):
        return sum(len(splice.text) + sum(len(hole.shown) for hole in splice.holes) for splice in event.splices)
    return len(event.text) if isinstance(event, Edit) else 0


def is_take(edit: Edit) -> bool:
    """Whether its text is a suggestion's, and was not typed."""
    return edit.how == "take" and not edit.remove


class RefusalError(Exception):
    """Why a browser's request is not carried out, with the HTTP status that says so."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def no_such_link() -> RefusalError:
    return RefusalError(404, "This link does not work. Please ask the person who sent it for a new one.")


def out_of_step() -> RefusalError:
    return RefusalError(409, "This link has been used in another window.")
