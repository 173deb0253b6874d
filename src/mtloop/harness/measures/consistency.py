"""How much of the text that the editor left alone is still there in the system's next response."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule


@dataclass(frozen=True)
class Consistency:
    """Beside each response to a revision: the untouched words that came back in order, and all untouched words.

    It reads the revision, not the template, so a prefix system answers for the text that it was never sent.
    """

    words: WordRule
    width = 2

    @property
    def signature(self) -> str:
        return f"consistency|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        yield 0, 0
        for past in dialogue.rounds[1:]:
            if past.revision is None or past.text is None:
                yield 0, 0
            else:
                alone = left_alone(past.revision, self.words)
                yield _surviving(alone, self.words.split(past.text)), len(alone)
        yield 0, 0


def left_alone(revision: Revision, words: WordRule) -> list[str]:
    """Those that lie in a kept span, and are whole words both before the revision and after it."""
    spans = revision.spans
    before = _placed([span.new if span.old is None else span.old for span in spans], words)
    after = _placed([" " if span.op == "blank" else span.new for span in spans], words)
    return [spans[at].new[start:end] for at, start, end in sorted(before & after) if spans[at].op == "keep"]


def _placed(pieces: list[str], words: WordRule) -> set[tuple[int, int, int]]:
    """Each word that lies within one piece: that piece, and the word's offsets in it."""
    starts, found = [0, *accumulate(map(len, pieces))], set()
    for start, end in words.spans("".join(pieces)):
        at = bisect_right(starts, start) - 1
        if end <= starts[at + 1]:
            found.add((at, start - starts[at], end - starts[at]))
    return found


def _surviving(alone: list[str], response: list[str]) -> int:
    rest = iter(response)
    return len(alone) if all(word in rest for word in alone) else len(common_words(response, alone))
