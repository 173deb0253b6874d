"""Carries characters that a vocabulary lacks through a post-editor: hidden as <unk> going in, put back coming out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mtloop.systems.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Masked:
    tokens: list[int]
    hidden: list[str]  # the text behind each <unk>
    text: str

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary) -> Self:
        return cls(*vocabulary.mask(text), text)

    def restore(self, edited: Sequence[int], vocabulary: Vocabulary) -> str | None:
        """The text of `edited`, or None if it drops, adds or may have swapped any hidden characters."""
        before, after = _surroundings(self.tokens, vocabulary), _surroundings(edited, vocabulary)
        if not len(self.hidden) == len(before) == len(after):
            return None
        if len(set(self.hidden)) > 1 and before != after:
            return None
        return vocabulary.unmask(edited, self.hidden, self.text)


def _surroundings(tokens: Sequence[int], vocabulary: Vocabulary) -> list[tuple[int, int]]:
    padded = [vocabulary.start, *tokens, vocabulary.end]
    return [(padded[at], padded[at + 2]) for at, token in enumerate(tokens) if token == vocabulary.unknown]
