"""Carries characters that a vocabulary lacks through a post-editor: hidden as <unk> going in, put back coming out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from mtloop.systems.models.vocabulary import NEVER_IN_A_VOCABULARY, Vocabulary


@dataclass(frozen=True)
class Masked:
    tokens: list[int]
    hidden: list[str]  # the text behind each <unk>

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary) -> Self:
        runs = [(spelled, "".join(run)) for spelled, run in groupby(text, vocabulary.spells)]
        shown = "".join(run if spelled else NEVER_IN_A_VOCABULARY for spelled, run in runs)
        return cls(vocabulary.encode(shown), [run for spelled, run in runs if not spelled])

    def restore(self, edited: Sequence[int], vocabulary: Vocabulary) -> str | None:
        """The text of `edited`, or None if it drops, adds or may have swapped any hidden characters."""
        before, after = _surroundings(self.tokens, vocabulary), _surroundings(edited, vocabulary)
        if not len(self.hidden) == len(before) == len(after):
            return None
        if len(set(self.hidden)) > 1 and before != after:
            return None
        hidden = iter(self.hidden)
        return "".join(next(hidden) if token == vocabulary.unknown else vocabulary.text(token) for token in edited)


def _surroundings(tokens: Sequence[int], vocabulary: Vocabulary) -> list[tuple[int, int]]:
    padded = [vocabulary.start, *tokens, vocabulary.end]
    return [(padded[at], padded[at + 2]) for at, token in enumerate(tokens) if token == vocabulary.unknown]
