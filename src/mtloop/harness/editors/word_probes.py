"""The editors of `complete`. They ask for words that they know, and note each answer as right or wrong.

A right word is recorded as kept, and all else as typed. None of it is a person's work, so no cost is shown.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from mtloop.harness.core.completion import suggestion
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.editors.editor import Turn
from mtloop.harness.measures.word_accuracy import NEXT, long_words

_SIDES = {"prefix": (True, False), "suffix": (False, True), "both": (True, True), "none": (False, False)}
_BLANK = Span("blank")


class Drawn(NamedTuple):
    start: int  # of the word, in the reference
    end: int
    letters: str
    left: str
    right: str


class _Probe:
    asks_any_system = True

    def next_words(self, turn: Turn) -> int:
        return 1


@dataclass(frozen=True)
class HalfTypedWord(_Probe):
    """Word-level autocompletion (Li et al. 2021; Casacuberta et al. 2022)."""

    name: str  # the context

    def drawn(self, turn: Turn) -> Drawn | None:
        """None if the reference has no word that is long enough."""
        chance = Random(f"{turn.seed}\n{turn.source}\n{turn.reference}\n{self.name}")
        reference = turn.reference.strip()
        if not (candidates := long_words(reference, turn.words)):
            return None
        start, end = chance.choice(candidates)
        letters = reference[start : start + chance.randint(1, (end - start) // 2)]
        spans = turn.words.spans(reference)
        place = spans.index((start, end))
        left, right = (
            _stretch(reference, side, chance) if is_given and side else ""
            for is_given, side in zip(_SIDES[self.name], (spans[:place], spans[place + 1 :]), strict=True)
        )
        return Drawn(start, end, letters, left, right)

    def opening_revision(self, turn: Turn) -> Revision:
        if not (drawn := self.drawn(turn)):
            return Revision([_BLANK])
        given = Span("insert", "", drawn.left), Span("insert", "", drawn.letters, True), Span("insert", "", drawn.right)
        return Revision([_BLANK, *(span for one in given for span in (one, _BLANK))])

    def revise(self, turn: Turn) -> Revision:
        reference = turn.reference.strip()
        if not (drawn := self.drawn(turn)):
            return Revision([Span("insert", "", reference)])
        rest = _suggested(turn.history[-1])
        word = _judged(rest and drawn.letters + rest, reference[drawn.start : drawn.end])
        return Revision(
            [Span("insert", "", reference[: drawn.start]), word, Span("insert", "", reference[drawn.end :])]
        )

    finish = revise


class NextWord(_Probe):
    """Word prediction after each prefix of the reference (Knowles and Koehn 2016)."""

    name = NEXT

    def opening_revision(self, turn: Turn) -> Revision:
        return Revision([_BLANK])

    def revise(self, turn: Turn) -> Revision:
        spans, rest = self._up_to_word(turn)
        return Revision([*spans, *([_BLANK] if rest else [])])

    def finish(self, turn: Turn) -> Revision:
        spans, rest = self._up_to_word(turn)
        return Revision([*spans, Span("insert", "", rest)])

    def _up_to_word(self, turn: Turn) -> tuple[list[Span], str]:
        """The spans up to the end of the word that was asked for, and the text after it."""
        reference = turn.reference.strip()
        if not (spans := turn.words.spans(reference)):
            return [], ""
        start, end = spans[len(turn.history) - 1]
        word = _judged(_suggested(turn.history[-1]).strip(), reference[start:end])
        # After a failure or a breach, the editor still holds the words before.
        return [Span("keep", reference[:start], reference[:start]), word], reference[end:]


def _suggested(past: Round) -> str:
    return suggestion(past.template, past.text) if past.text else ""


def _judged(predicted: str, word: str) -> Span:
    return Span("keep" if predicted == word else "replace" if predicted else "insert", predicted, word)


def _stretch(text: str, spans: list[tuple[int, int]], chance: Random) -> str:
    """Each run of one or more of these words is as likely."""
    first, stop = sorted(chance.sample(range(len(spans) + 1), 2))
    return text[spans[first][0] : spans[stop - 1][1]]
