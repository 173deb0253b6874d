"""The places where a text is not yet the reference, and the moves at each: read from a revision, or written as one."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from mtloop.harness.core.alignment import common_words, rewritten, with_blanks
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.tags import placeholders
from mtloop.harness.core.words import WordRule
from mtloop.harness.editors.editor import Turn

BLANK = ""  # among words
# "hint N" types N words and then places a blank. "cover" draws the last blank on, over the right words between.
Move = Literal["fix", "leave", "cover", "hint 0", "hint 1", "hint 2", "hint 3"]
HINTS: tuple[Move, ...] = ("hint 0", "hint 1", "hint 2", "hint 3")
_WORTH_KEEPING = 3  # characters in a row


@dataclass(frozen=True)
class Flaw:
    """All that lies between two right words."""

    old: slice  # of the text
    new: slice  # of the reference
    missing: range  # positions among the reference's words
    letters: int  # that fixing it takes


def flaws_of(turn: Turn) -> list[Flaw]:
    ours, theirs = ([(0, 0), *turn.words.spans(text), (len(text), len(text))] for text in (turn.text, turn.reference))
    right = [(-1, -1), *turn.pairs, (len(ours) - 2, len(theirs) - 2)]
    places = [
        (slice(ours[a + 1][1], ours[c + 1][0]), slice(theirs[b + 1][1], theirs[d + 1][0]), range(b + 1, d))
        for (a, b), (c, d) in pairwise(right)
        if c - a > 1 or d - b > 1
    ]
    return [
        Flaw(old, new, missing, _letters_to_mend(turn.text[old], turn.reference[new])) for old, new, missing in places
    ]


def moves_in(revision: Revision, turn: Turn, flaws: list[Flaw]) -> list[Move]:
    """Read from the template alone, so it does not matter by which keys a person got there."""
    sent = words_and_blanks(revision, turn.words)
    place = {-1: -1} | {their: our for our, their in common_words(sent, turn.wanted)} | {len(turn.wanted): len(sent)}
    moves: list[Move] = []
    last_blank = -1
    for flaw in flaws:
        start = max(our for their, our in place.items() if their < flaw.missing.start) + 1
        end = min(our for their, our in place.items() if their >= flaw.missing.stop)
        typed = sum(their in place for their in flaw.missing)
        if blanks := [at for at in range(start, end) if sent[at] == BLANK]:
            moves.append("cover" if blanks[-1] == last_blank else HINTS[min(typed, len(HINTS) - 1)])
            last_blank = blanks[-1]
        else:
            moves.append("fix" if typed or start == end else "leave")
    return moves


def written(turn: Turn, flaws: list[Flaw], moves: list[Move], blank_the_rest: bool) -> Revision:
    spans: list[Span] = []
    offset, wanted = 0, turn.words.spans(turn.reference)
    for flaw, move in zip(flaws, moves, strict=True):
        right, old = turn.text[offset : flaw.old.start], turn.text[flaw.old]
        spans.append(Span("blank", right + old) if move == "cover" else Span("keep", right, right))
        if move == "fix":
            spans += rewritten(old, turn.reference[flaw.new])
        elif move == "leave":
            spans.append(Span("keep", old, old))
        elif move != "cover":
            typed = flaw.missing[: HINTS.index(move)]
            spans += with_blanks(
                old, [turn.reference[flaw.new.start : wanted[typed[-1]][1]], None] if typed else [None]
            )
        offset = flaw.old.stop
    rest = turn.text[offset:]
    return Revision([*spans, Span("blank", rest) if blank_the_rest else Span("keep", rest, rest)])


def words_and_blanks(revision: Revision, words: WordRule) -> list[str]:
    return [word for part in revision.template for word in (words.split(part.text) if part else [BLANK])]


def inside_words(revision: Revision) -> Revision:
    """With the same result."""
    return Revision(
        part
        for span in revision.spans
        for part in (_mended(span.old or "", span.new) if span.op == "replace" else [span])
    )


def _letters_to_mend(old: str, new: str) -> int:
    """How many characters other than spaces have to be typed."""
    return sum(not character.isspace() for span in _mended(old, new) if span.op != "keep" for character in span.new)


def _mended(old: str, new: str) -> Iterator[Span]:
    if placeholders(old) or placeholders(new):  # they are replaced whole
        yield from rewritten(old, new)
        return
    ours = theirs = 0
    for our, their, size in SequenceMatcher(None, old, new).get_matching_blocks():
        if size >= _WORTH_KEEPING or size == 0:  # the last block is empty
            yield from rewritten(old[ours:our], new[theirs:their])
            ours, theirs = our + size, their + size
            yield Span("keep", old[our:ours], old[our:ours])
