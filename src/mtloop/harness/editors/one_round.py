"""The editors of `constraints` and `replay`. They make one template before the first response, and then finish."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from random import Random
from typing import Literal

from mtloop.harness.core.alignment import common_words, revise_towards
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import draw_stretches
from mtloop.harness.editors.editor import Turn
from mtloop.harness.editors.oracle import Oracle

MAX_CONSTRAINTS = 5
_LONGEST_CONSTRAINT = 3  # words


class _OneRound(Oracle, ABC):
    """Finishes by hand as the oracle does, holding on to the words of its one template."""

    @abstractmethod
    def kept(self, turn: Turn) -> list[int]:
        """The positions in the reference of the template's words, in order."""

    def revise(self, turn: Turn) -> Revision:
        return self.finish(turn)

    def _positions(self, template: Template, turn: Turn) -> list[int]:
        return self.kept(turn)[: sum(len(turn.words.split(part.text)) for part in template.kept)]


@dataclass(frozen=True)
class RandomConstraints(_OneRound):
    """Types random stretches of the reference (Xiao et al. 2022, section 4.2.1)."""

    count: int
    name = "constraints"

    def kept(self, turn: Turn) -> list[int]:
        chance = Random(f"{turn.seed}\n{turn.source}\n{turn.reference}")
        stretches = draw_stretches(len(turn.wanted), self.count, _LONGEST_CONSTRAINT, chance)
        return sorted(word for stretch in stretches for word in stretch)

    def opening_revision(self, turn: Turn) -> Revision | None:
        kept = set(self.kept(turn))
        return revise_towards("", turn.reference, turn.words, [], kept) if kept else None


@dataclass(frozen=True)
class Replayed(_OneRound):
    """Keeps the words that a real post-editor typed, or those that they left (Xiao et al. 2022, Table 3)."""

    keep: Literal["typed", "unchanged"]
    name = "replay"

    def kept(self, turn: Turn) -> list[int]:
        unchanged = [their for _, their in _unchanged(turn)]
        return unchanged if self.keep == "unchanged" else sorted(set(range(len(turn.wanted))).difference(unchanged))

    def opening_revision(self, turn: Turn) -> Revision | None:
        pairs = _unchanged(turn) if self.keep == "unchanged" else []
        typed = set(self.kept(turn)) if self.keep == "typed" else set()
        return revise_towards(turn.draft or "", turn.reference, turn.words, pairs, typed) if pairs or typed else None


def _unchanged(turn: Turn) -> list[tuple[int, int]]:
    """For each word that the post-editor left, its position in the draft and in the reference."""
    return common_words(turn.words.split(turn.draft or ""), turn.wanted)
