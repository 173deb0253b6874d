"""The units that were accepted in one job, indexed by their words."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from mtloop.harness.core.protocol import Unit
from mtloop.harness.core.words import HAN_OR_KANA
from mtloop.systems.search.guided import Floats

MOST_UNITS = 2048  # of a job; the oldest goes first
MOST_CHARACTERS = 2000  # on either side of a unit

_WORD = regex.compile(rf"[a-z]++(?![^ ,.])|[[\p{{L}}\p{{M}}]--{HAN_OR_KANA}]+|\p{{N}}+|\S", regex.V1)


def words_of(text: str) -> list[str]:
    """Finer than the harness's words, so that 24V and 12V, or Ein-Aus and Aus, have something in common."""
    return list(_WORD.findall(text.lower()))


def is_usable(unit: Unit) -> bool:
    return all(side.strip() and len(side) <= MOST_CHARACTERS for side in (unit.source, unit.target))


class WordIndex:
    """For each word, the slots that hold it, as the bits of a number."""

    def __init__(self) -> None:
        self._slots: dict[str, int] = {}

    def flip(self, slot: int, text: str) -> None:
        """Adds a text, or takes out the one that was added."""
        for word in set(words_of(text)):
            if slots := self._slots.pop(word, 0) ^ (1 << slot):
                self._slots[word] = slots

    def table(self, words: Iterable[str], slots: int) -> Floats:
        """[words, slots], 1 where a slot holds a word."""
        size, held = slots // 8 + 1, self._slots
        packed = np.frombuffer(b"".join(held.get(word, 0).to_bytes(size, "little") for word in words), np.uint8)
        return np.unpackbits(packed.reshape(-1, size), axis=1, count=slots, bitorder="little").astype(np.float32)


class JobMemory:
    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self.units: list[Unit] = []  # a ring of slots
        self.sources, self.targets = WordIndex(), WordIndex()
        self._lengths: list[int] = []  # of each slot's source
        self._latest: dict[str, int] = {}  # the slot of each source
        self.added = 0
        for unit in units:
            self.add(unit)

    def __contains__(self, unit: Unit) -> bool:
        return self.latest_of(unit.source) == unit

    def add(self, unit: Unit) -> None:
        slot, self.added = self.added % MOST_UNITS, self.added + 1
        for one in (*self.units[slot : slot + 1], unit):
            self.sources.flip(slot, one.source)
            self.targets.flip(slot, one.target)
            if self._latest.get(one.source) == slot:
                del self._latest[one.source]
        self.units[slot : slot + 1], self._lengths[slot : slot + 1] = [unit], [len(unit.source)]
        self._latest[unit.source] = slot

    def latest_of(self, source: str) -> Unit | None:
        return self.units[self._latest[source]] if source in self._latest else None

    def age(self, unit: Unit) -> float:
        """How many were added after it. Infinite if it never was, or if its source was translated anew."""
        return (self.added - 1 - self._latest[unit.source]) % MOST_UNITS if unit in self else math.inf

    def covering(self, source: str, count: int) -> list[Unit]:
        """Units that together hold the most of `source`'s rarer words. Each makes its words count less for the next."""
        if not self.units:
            return []
        held = self.sources.table(dict.fromkeys(words_of(source)), len(self.units))
        worth = np.log((len(self.units) + 1) / (held.sum(axis=1) + 0.5))
        ages = (self.added - 1 - np.arange(len(self.units))) % MOST_UNITS
        preference = (np.array(self._lengths) + len(source)) ** -0.5 * (ages + 10.0) ** -0.1
        found = []
        for _ in range(count):
            scores = (held * worth[:, None]).sum(axis=0) * preference
            if scores[best := int(scores.argmax())] <= 0:
                break
            found.append(self.units[best])
            preference[best], worth = 0, worth * (1 - 0.5 * held[:, best])
        return found


class Statistics(NamedTuple):
    """Of the words of some memories together."""

    memories: Sequence[JobMemory]

    def association(self, sources: Sequence[str], targets: Sequence[str]) -> Floats:
        """[sources, targets]: Dice's coefficient over the units, lowered for words that were seen seldom."""
        ours, theirs = self._tables(sources, targets)
        dice: Floats = 2 * (ours @ theirs.T) / (ours.sum(axis=1)[:, None] + theirs.sum(axis=1) + 1)
        return dice

    def copied(self, words: Sequence[str]) -> Floats:
        """For each, the share of the sources with it whose target has it too. A half if there are none."""
        ours, theirs = self._tables(words, words)
        shares: Floats = ((ours * theirs).sum(axis=1) + 0.5) / (ours.sum(axis=1) + 1)
        return shares

    def _tables(self, sources: Sequence[str], targets: Sequence[str]) -> tuple[Floats, Floats]:
        filled = [one for one in self.memories if one.units]
        ours = np.hstack([one.sources.table(sources, len(one.units)) for one in filled])
        return ours, np.hstack([one.targets.table(targets, len(one.units)) for one in filled])
