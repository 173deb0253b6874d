"""Plays the log of one segment, to find the text and the revisions. page/text.js does the same for the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from mtloop.harness.core.alignment import common_words, post_edit, revise_towards
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import RAW, WordRule
from mtloop.studies.events.events import Edit, Event, Fill, Restore, is_take
from mtloop.studies.events.text_field import BLANK, HOLE, Cell, cells_of, filled_cells, text_of

_blanks = re.compile(rf"(\s?){HOLE}[\s{HOLE}]*")


@dataclass
class Turn:
    """One request for a refill, or one take of a suggestion."""

    request: int
    revision: Revision
    used: bool = False  # whether its response came, and went into the text
    after_take: str | None = None  # the text then


@dataclass
class Transcript:
    cells: list[Cell]
    given: list[Cell]  # the last response as the person got it or, if none came, what they last sent
    words: WordRule
    turns: list[Turn] = field(default_factory=list)
    open_blanks: set[Cell] = field(default_factory=set)  # those that were sent with no finished word before them

    @property
    def text(self) -> str:
        return text_of(self.cells).replace(HOLE, BLANK)

    @property
    def revision(self) -> Revision:
        return _net_change(self.given, self.cells, self.words, self.open_blanks)


def replay(first_response: str, events: Sequence[Event], interactive: bool, words: WordRule = RAW) -> Transcript:
    *_, transcript = transcripts(first_response, events, interactive, words)
    return transcript


def transcripts(
    first_response: str, events: Sequence[Event], interactive: bool, words: WordRule = RAW
) -> Iterator[Transcript]:
    """One transcript, as it stands at first and after each event."""
    first = cells_of(first_response)
    yield (transcript := Transcript(first, first, words))
    wanted = {event.to for event in events if isinstance(event, Restore)}
    versions = {-1: first}
    for event in events:
        if isinstance(event, Edit) and is_take(event):
            _take(transcript, event)
        elif isinstance(event, Edit):
            written = cells_of(event.text, interactive)
            if written and written[-1].character == HOLE:
                written[-1] = Cell(HOLE, rest=_rest_of_word(transcript, event.at + event.remove))
            transcript.cells = _spliced(transcript.cells, event.at, event.remove, written)
        elif isinstance(event, Restore):
            transcript.cells = versions.get(event.to, transcript.cells)
        elif event.kind == "refill":
            transcript.turns.append(Turn(event.number, transcript.revision))
            transcript.open_blanks |= _open_blanks(transcript)
            transcript.given = transcript.cells
        elif isinstance(event, Fill):
            _answer(transcript, event)
        if event.number in wanted:
            versions[event.number] = transcript.cells
        yield transcript


def _take(transcript: Transcript, event: Edit) -> None:
    """As if the person had put a blank at the caret, and the system had filled it with just what they took."""
    cells = transcript.cells
    transcript.cells = _spliced(cells, event.at, 0, [Cell(HOLE)])
    revision = transcript.revision
    transcript.cells = transcript.given = _spliced(cells, event.at, 0, cells_of(event.text))
    transcript.turns.append(Turn(event.number, revision, used=True, after_take=transcript.text))


def _open_blanks(transcript: Transcript) -> set[Cell]:
    """If no response comes, the text that was sent no longer tells a half-typed word from a whole one."""
    word_ends = {transcript.given[end - 1] for _, end in transcript.words.spans(text_of(transcript.given))}
    return {cell for before, cell in pairwise(transcript.cells) if cell.character == HOLE and before not in word_ends}


def _rest_of_word(transcript: Transcript, offset: int) -> Cell | None:
    """The cell at `offset`, if it is inside a word: of the response or, if the person typed it, of the text."""
    if offset >= len(transcript.cells):
        return None
    cell = transcript.cells[offset]
    cells = transcript.given if cell in transcript.given else transcript.cells
    at = cells.index(cell)
    was_rest = at > 0 and cells[at - 1].rest is cell
    return cell if was_rest or at in transcript.words.inner_offsets(text_of(cells)) else None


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
    return cells[:at] + written + cells[at + remove :]


def _net_change(given: Sequence[Cell], sent: Sequence[Cell], words: WordRule, open_blanks: set[Cell]) -> Revision:
    """A person's revision: the net change from the text that they were given to the text that they send.

    Characters that survive are kept. So are words that were deleted and typed again in the same place.
    """
    # Spaces are no anchors: which of two spaces a person deleted must not change the cost.
    offsets = {cell: offset for offset, cell in enumerate(given) if cell.character.strip() and cell.character != HOLE}
    inner = words.inner_offsets(text_of(given))
    spans: list[Span] = []
    old_start = new_start = 0
    anchors = [(offsets[cell], offset) for offset, cell in enumerate(sent) if cell in offsets]
    for old_end, new_end in [*anchors, (len(given), len(sent))]:
        before, after = given[old_start:old_end], sent[new_start:new_end]
        old, new = _without_blanks(before), text_of(after)
        # A blank that stands against a whole word of the response does not ask for that word to grow,
        # unless it was left or sent there because the word is half typed.
        after_whole_word = new.startswith(HOLE) and old_start not in inner
        after_whole_word &= not (before and (before[0].shown == BLANK or before[0] in open_blanks))
        if any(cell.is_left_blank for cell in (*before, *after)):
            # A blank's space that is left over at either end of the text is no part of the translation.
            stray = [cell for cell in (*sent[:1], *sent[-1:]) if cell.shown and not cell.is_left_blank]
            change = _as_simulated(old, text_of([cell for cell in after if cell not in stray]), words)
            closed = _after_finished_words(new, after_whole_word)
        else:
            change, closed = _between_anchors(old, new, words), iter([after_whole_word])
        for span in change:
            if span.op == "blank" and not next(closed, False):
                _leave_open(spans, words)
            spans += [span] if span.op == "blank" or span.old or span.new else []
        kept = text_of(sent[new_end : new_end + 1])
        spans += [Span("keep", kept, kept)] if kept else []
        old_start, new_start = old_end + 1, new_end + 1
    return Revision(spans)


def _without_blanks(cells: Sequence[Cell]) -> str:
    """The space that came with a system's blank goes too, as the response never had it."""
    characters = [cell.character for cell in cells]
    for index, cell in enumerate(cells):
        if not cell.is_left_blank:
            continue
        if characters[index - 1 : index] == [" "]:
            characters[index - 1] = ""
        elif cell.shown.endswith(" ") and characters[index + 1 : index + 2] == [" "]:
            characters[index + 1] = ""
    return "".join(characters).replace(HOLE, "")


def _as_simulated(old: str, new: str, words: WordRule) -> Iterator[Span]:
    """Where a system left a blank, the spaces round blanks are not the person's, so none is charged as typed."""
    wanted = words.split(new)
    typed = {index for index, word in enumerate(wanted) if word != HOLE}
    yield from revise_towards(old, new, words, common_words(words.split(old), wanted), typed).spans


def _after_finished_words(new: str, after_whole_word: bool) -> Iterator[bool]:
    """For each blank of `new`. A simulated editor's spans drop the spaces that would tell."""
    return (bool(found[1]) or (after_whole_word and not found.start()) for found in _blanks.finditer(new))


def _between_anchors(old: str, new: str, words: WordRule) -> Iterator[Span]:
    if old == new:
        yield Span("keep", old, new)
        return
    for span in post_edit(old, new, words).spans:
        if HOLE not in span.new:
            yield span
            continue
        first, *others = span.new.split(HOLE)
        yield Span("insert", "", first)
        for number, typed in enumerate(others):
            yield Span("blank", "" if number else span.old)
            yield Span("insert", "", typed)


def _leave_open(spans: list[Span], words: WordRule) -> None:
    written = [index for index in range(len(spans)) if spans[index].new or spans[index].op == "blank"][-2:]
    if written and spans[written[-1]].new and words.may_grow("".join(spans[index].new for index in written)):
        spans[written[-1]] = replace(spans[written[-1]], open=True)
