"""A translation memory, and its best matches for a source."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Indel

from mtloop.harness.core.protocol import Match, Unit
from mtloop.harness.core.tags import PLACEHOLDER

MOST_MATCHES = 5
LEAST_SIMILARITY = 0.5  # unrelated sentences of one language come close to it
OTHER_TAGS = 0.99  # the similarity of sources that differ in nothing but their tags, as in CAT tools

_placeholder = re.compile(PLACEHOLDER)

Found = list[tuple[float, int, Unit]]  # each with its similarity, and its place among the units


class TranslationMemory:
    """Similarity is by characters: twice the longest common subsequence of two sources, over their lengths together.

    The units that it is made with are shared by all of its branches. Those added later belong to one branch.
    """

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._base, self._added = _Units(units), _Units()
        self._in_base = lru_cache(maxsize=4096)(self._base.best)  # the branches ask for the same sources in turn

    def __len__(self) -> int:
        return len(self._base) + len(self._added)

    def __iter__(self) -> Iterator[Unit]:
        yield from self._base
        yield from self._added

    def branch(self) -> "TranslationMemory":
        """A memory of its own for one system or person. It begins with the same units, and copies only added ones."""
        branch = copy.copy(self)
        branch._added = _Units(self._added)
        return branch

    def add(self, unit: Unit) -> None:
        self._added.add(unit)

    def lookup(self, source: str, most: int = MOST_MATCHES) -> tuple[Match, ...]:
        """The best first and, of equally good ones, the latest. No unit comes twice."""
        found = [*self._added.best(source, most), *self._in_base(source, most)]
        ranked = sorted(found, key=lambda one: -one[0])
        matches = dict.fromkeys(Match(unit.source, unit.target, similarity) for similarity, _, unit in ranked)
        return tuple(matches)[:most]


class _Units:
    """Lists of plain strings, which take a third of the room of objects."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._sources: list[str] = []
        self._targets: list[str] = []
        self._texts: list[str] = []  # the sources without their tags
        for unit in units:
            self.add(unit)

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[Unit]:
        return map(Unit, self._sources, self._targets)

    def add(self, unit: Unit) -> None:
        if unit.source and unit.target:
            self._sources.append(unit.source)
            self._targets.append(unit.target)
            self._texts.append(_without_tags(unit.source))

    def best(self, source: str, most: int) -> Found:
        return self._best_of(range(len(self)), self._texts, source, most) if source else []

    def _best_of(self, places: Sequence[int], texts: list[str], source: str, most: int) -> Found:
        scored = process.extract(
            _without_tags(source), texts, scorer=Indel.normalized_similarity, limit=None, score_cutoff=LEAST_SIMILARITY
        )
        found = []
        for _, similarity, at in scored:
            unit = Unit(self._sources[places[at]], self._targets[places[at]])
            found.append((OTHER_TAGS if similarity == 1 and unit.source != source else similarity, places[at], unit))
        distinct: dict[Unit, tuple[float, int, Unit]] = {}
        for one in sorted(found, key=lambda one: one[:2], reverse=True):
            distinct.setdefault(one[2], one)
        return list(distinct.values())[:most]


def _without_tags(text: str) -> str:
    return (" ".join(_placeholder.sub("", text).split()) or text) if "<" in text else text
