"""Writes down the moves of `human-like` as a revision."""

from mtloop.harness.core.alignment import rewritten, with_blanks
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.editors.human.flaws import HINTS, Flaw, Move
from mtloop.harness.editors.turn import Turn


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
