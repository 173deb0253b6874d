"""What someone who types with suggestions reads and does. Typing never waits, and a request takes no action."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import WordRule
from mtloop.harness.measures.effort.counts import DISTANCE, IS_FIRST, TO_FINAL, TO_NEAREST, Counts, edits_of, words_read
from mtloop.harness.measures.effort.model import COUNTED
from mtloop.harness.measures.keystrokes import Retracing, Step, Typing, has_typed
from mtloop.harness.measures.statistics import Floats

LATENCIES = (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1)  # seconds
_NEW_WORD, _TYPED_WORD, _KEY, _PLACE = map(COUNTED.index, ("new_word", "typed_word", "typed_character", "place"))


@dataclass(frozen=True)
class TypingCounts:
    """Rows as those of `Counts`. A suggestion is read as new text, and no allowance is made for the reference."""

    plain: Counts
    typing: Typing

    @property
    def width(self) -> int:
        return self.plain.width

    @property
    def signature(self) -> str:
        return f"{self.plain.signature}|{self.typing}|typing:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        if not has_typed(dialogue):
            yield from self.plain.of(dialogue)
            return
        first, words = replace(dialogue.rounds[0], revision=None), self.plain.words
        by_hand = replace(dialogue, rounds=(first,), closing=post_edit(first.text or "", dialogue.closing.text, words))
        rows = np.tile(next(self.plain.of(by_hand)), (len(dialogue.rounds) + 1, 1)).astype(float)
        rows[0, 2 : len(COUNTED)] = rows[1:, : IS_FIRST + 1] = 0
        rows[1:, DISTANCE], rows[1:, TO_NEAREST] = 1, rows[1:, TO_FINAL]
        rows[1, _PLACE] = bool(dialogue.closing.text)
        for number, one in Retracing(dialogue, self.typing, words).steps(self.typing):
            rows[number + 1, : len(COUNTED)] += _counted([one], words)
        yield from rows.tolist()


@dataclass(frozen=True)
class ByLatency:
    """Beside the closing revision, a block for typing unaided, for the dialogue itself, and for each of `LATENCIES`.

    A block has the counts of `COUNTED` after the source's, and then all keys. It is NaN if nothing was suggested.
    """

    words: WordRule
    typing: Typing
    blocks = 2 + len(LATENCIES)
    width = blocks * (len(COUNTED) + 1)

    @property
    def signature(self) -> str:
        return f"typing-by-latency|words:{self.words.name}|{self.typing}|{LATENCIES}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        yield from [[0.0] * self.width] * len(dialogue.rounds)
        if not has_typed(dialogue):
            yield [nan] * self.width
            return
        retracing = Retracing(dialogue, self.typing, self.words)
        typings = [self.typing, *(replace(self.typing, latency=one) for one in LATENCIES)]
        ways = [[Step("", "", 0, retracing.reference)], *([one for _, one in retracing.steps(its)] for its in typings)]
        blocks = np.array([[*_counted(steps, self.words), retracing.keys(steps)] for steps in ways])
        blocks[:, _PLACE] = bool(retracing.reference)
        yield blocks.ravel().tolist()


def _counted(steps: Sequence[Step], words: WordRule) -> Floats:
    counts = np.zeros(len(COUNTED))
    edits = edits_of(Revision([Span("insert", "", words.keys("".join(one.typed for one in steps)))]))
    counts[_NEW_WORD] = sum(words_read(words.keys(one.read)) for one in steps)
    counts[_TYPED_WORD], counts[_KEY] = edits.typed_word, edits.typed_character + sum(one.takes for one in steps)
    return counts
