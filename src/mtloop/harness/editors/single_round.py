"""Editors who make one template before the first response, and then finish by hand as the oracle does."""

from random import Random
from typing import Literal

from mtloop.harness.core.alignment import common_words, revise_towards
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule, draw_stretches
from mtloop.harness.editors.oracle import Oracle

MAX_CONSTRAINTS = 5
_LONGEST_CONSTRAINT = 3  # words


class RandomConstraints(Oracle):
    """Types random stretches of the reference (Xiao et al. 2022, section 4.2.1)."""

    name = "constraints"

    def __init__(self, segment: Segment, words: WordRule, count: int, seed: int) -> None:
        super().__init__(segment, words, rounds=0)
        chance = Random(f"{seed}\n{segment.source}\n{segment.reference}")
        stretches = draw_stretches(len(self.wanted), count, _LONGEST_CONSTRAINT, chance)
        self.kept = {word for stretch in stretches for word in stretch}

    def open(self) -> Revision | None:
        return revise_towards("", self.segment.reference, self.words, [], self.kept) if self.kept else None


class Replayed(Oracle):
    """Keeps the words that a real post-editor typed, or those that they left (Xiao et al. 2022, Table 3)."""

    name = "replay"

    def __init__(self, segment: Segment, words: WordRule, keep: Literal["typed", "unchanged"]) -> None:
        super().__init__(segment, words, rounds=0)
        shared = common_words(words.split(segment.draft or ""), self.wanted)
        unchanged = {their for _, their in shared}
        self.pairs = shared if keep == "unchanged" else []
        self.typed = set(range(len(self.wanted))) - unchanged if keep == "typed" else set()
        self.kept = unchanged if keep == "unchanged" else self.typed

    def open(self) -> Revision | None:
        if not self.kept:
            return None
        return revise_towards(self.segment.draft or "", self.segment.reference, self.words, self.pairs, self.typed)
