"""What an editor is given each round, and the one method that it needs."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Protocol

from mtloop.harness.core.alignment import common_words, revise_towards
from mtloop.harness.core.protocol import Round, Uses
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import RAW, WordRule


@dataclass(frozen=True, kw_only=True)
class Turn:
    text: str  # what the editor has in front of them
    reference: str  # what they must end with
    source: str = ""
    history: tuple[Round, ...] = ()  # the last round brought `text`
    uses: Uses = "template"  # what the system can be sent
    seed: int = 0
    words: WordRule = RAW

    @property
    def number(self) -> int:
        """Of the revision that is asked for, from 1."""
        return max(len(self.history), 1)

    @cached_property
    def chance(self) -> Random:
        """The same for every system, wherever the segment stands in its file or its batch."""
        return Random(f"{self.seed}\n{self.source}\n{self.reference}\n{self.number}")

    @cached_property
    def wanted(self) -> list[str]:
        """The words of the reference."""
        return self.words.split(self.reference)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """For each word that is right, its position in the text and in `wanted`."""
        return common_words(self.words.split(self.text), self.wanted)

    @property
    def missing(self) -> list[int]:
        """The positions in `wanted` of the words that the text lacks."""
        return sorted(set(range(len(self.wanted))) - {their for _, their in self.pairs})

    def type(self, positions: Collection[int]) -> Revision:
        """Types these of the missing words, deletes every wrong one, and leaves blanks where others are missing."""
        return revise_towards(self.text, self.reference, self.words, self.pairs, set(positions))

    def finish(self) -> Revision:
        """All the way to the reference."""
        return self.type(self.missing)


class Editor(Protocol):
    """One object serves all dialogues, so it keeps nothing between calls. docs/reference/editors.md has the rest."""

    def revise(self, turn: Turn) -> Revision: ...
