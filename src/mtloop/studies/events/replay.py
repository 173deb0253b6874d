"""Plays the log of one segment, to find the text and the revisions. page/text.js does the same for the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mtloop.harness.core.revision import Revision
from mtloop.studies.events.cells import BLANK, HOLE, Cell, cells_of, filled_cells, text_of
from mtloop.studies.events.events import Edit, Event, Fill, Restore
from mtloop.studies.events.net_change import net_change
from mtloop.studies.refusal import RefusalError

MAX_CHARACTERS = 20_000  # twice what the field lets a person type


@dataclass
class Turn:
    """One request for a refill."""

    request: int
    revision: Revision
    used: bool = False  # whether its response came, and went into the text


@dataclass
class Transcript:
    cells: list[Cell]
    given: list[Cell]  # the last response as the person got it or, if none came, what they last sent
    turns: list[Turn] = field(default_factory=list)

    @property
    def text(self) -> str:
        return text_of(self.cells).replace(HOLE, BLANK)

    @property
    def revision(self) -> Revision:
        return net_change(self.given, self.cells)


def replay(first_response: str, events: Sequence[Event], interactive: bool) -> Transcript:
    *_, transcript = playing(first_response, events, interactive)
    return transcript


def playing(first_response: str, events: Sequence[Event], interactive: bool) -> Iterator[Transcript]:
    """One transcript, as it stands at first and after each event."""
    first = cells_of(first_response)
    yield (transcript := Transcript(first, first))
    wanted = {event.to for event in events if isinstance(event, Restore)}
    versions = {-1: first}
    for event in events:
        if isinstance(event, Edit):
            transcript.cells = _spliced(transcript.cells, event.at, event.remove, cells_of(event.text, interactive))
        elif isinstance(event, Restore):
            transcript.cells = versions.get(event.to, transcript.cells)
        elif event.kind == "refill":
            transcript.turns.append(Turn(event.number, transcript.revision))
            transcript.given = transcript.cells
        elif isinstance(event, Fill):
            _answer(transcript, event)
        if event.number in wanted:
            versions[event.number] = transcript.cells
        yield transcript


def _answer(transcript: Transcript, event: Fill) -> None:
    if not transcript.turns or transcript.turns[-1].request != event.request:
        return
    transcript.turns[-1].used = event.used
    for splice in event.splices:
        removed, written = transcript.cells[splice.at : splice.at + splice.remove], filled_cells(splice)
        transcript.cells = _spliced(transcript.cells, splice.at, splice.remove, written)
        # What the person has typed since asking is no part of the response.
        if removed and removed[0] in transcript.given:
            transcript.given = _spliced(transcript.given, transcript.given.index(removed[0]), len(removed), written)


def _spliced(cells: list[Cell], at: int, remove: int, written: list[Cell]) -> list[Cell]:
    result = cells[:at] + written + cells[at + remove :]
    if len(result) > MAX_CHARACTERS:
        raise RefusalError(413, f"The text is over {MAX_CHARACTERS:,} characters.")
    return result
