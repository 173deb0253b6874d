"""How many of the words that `complete` asks for are right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule

CONTEXTS = ("prefix", "suffix", "both", "none")
NEXT = "next"
LEAST_LETTERS = 4


def long_words(text: str, words: WordRule) -> list[tuple[int, int]]:
    """The offsets of those that may be drawn."""
    return [(start, end) for start, end in words.spans(text) if sum(map(str.isalpha, text[start:end])) >= LEAST_LETTERS]


@dataclass(frozen=True)
class RightWords:
    """Beside the closing revision: the right words, and all. Those that a failure left unasked count as wrong."""

    words: WordRule
    width = 2

    @property
    def signature(self) -> str:
        return f"right-words|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        yield from [(0, 0)] * len(dialogue.rounds)
        reference = dialogue.segment.reference
        if dialogue.editor == NEXT:
            yield sum(map(_ends_in_kept_word, dialogue.revisions[1:])), len(self.words.spans(reference))
        else:
            yield any(span.op == "keep" for span in dialogue.closing.spans), bool(long_words(reference, self.words))


def _ends_in_kept_word(revision: Revision | None) -> bool:
    return [span.op for span in revision.spans if span.op != "blank"] == ["keep"] if revision else False
