"""A translation memory, and its best matches for a source."""

import copy
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from mtloop.harness.core.protocol import Match, Unit
from mtloop.harness.core.tags import without_placeholders
from mtloop.harness.data.aids.memory_index import MemoryIndex

MOST_MATCHES = 5
LEAST_SIMILARITY = 0.5  # unrelated sentences of one language come close to it
OTHER_TAGS = 0.99  # the similarity of sources that differ in nothing but their tags
MOST_UNINDEXED = 20_000  # different sources: up to here, each is compared with every query

_DIGITS = 4  # so that a similarity of 7 in 10 is not just under 0.7


class TranslationMemory:
    """Similarity is by characters: twice the longest common subsequence of two sources, over their lengths together.

    The units that it is made with are shared by all of its branches. Those added later belong to one branch.
    """

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._base, self._added = _Units(units), _Units()
        self._base.index_if_large()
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
        found = dict.fromkeys([*self._added.best(source, most), *self._in_base(source, most)])
        return tuple(sorted(found, key=lambda match: -match.similarity)[:most])


class _Units:
    """Plain strings and arrays, as objects would take several times the room. A text is a source without its tags."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._sources: list[str] = []
        self._targets: list[str] = []
        self._earlier = array("i")  # for each unit, the place of the one before it with the same text, or -1
        self._texts: list[str] = []  # each once
        self._numbers: dict[str, int] = {}  # of the texts
        self._latest = array("i")  # for each text, the place of its last unit
        self._index: MemoryIndex | None = None
        for unit in units:
            self.add(unit)

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[Unit]:
        return map(Unit, self._sources, self._targets)

    def add(self, unit: Unit) -> None:
        if not (unit.source and unit.target):
            return
        number = self._numbers.setdefault(text := _text_of(unit.source), len(self._texts))
        if number == len(self._texts):
            self._texts.append(text)
            self._latest.append(-1)
        before = self._latest[number]
        is_repeat = before >= 0 and (self._sources[before], self._targets[before]) == (unit.source, unit.target)
        self._earlier.append(self._earlier[before] if is_repeat else before)
        self._latest[number] = len(self._sources)
        self._sources.append(unit.source)
        self._targets.append(unit.target)

    def index_if_large(self) -> None:
        """No unit may be added after this."""
        if len(self._texts) > MOST_UNINDEXED:
            self._index = MemoryIndex(self._texts)

    def best(self, source: str, most: int) -> list[Match]:
        if not (source and self._texts):
            return []
        found = []
        # One text more, as the units of the query's own may fall behind for their tags.
        for similarity, number in self._closest_texts(_text_of(source), most + 1):
            place = self._latest[number]
            while place >= 0:
                its = OTHER_TAGS if similarity == 1 and self._sources[place] != source else similarity
                found.append((its, place))
                place = self._earlier[place]
        ranked = (Match(self._sources[at], self._targets[at], its) for its, at in sorted(found, reverse=True))
        return list(dict.fromkeys(ranked))[:most]

    def _closest_texts(self, text: str, most: int) -> list[tuple[float, int]]:
        """Their similarities and numbers."""
        numbers, texts = np.arange(len(self._texts) if self._index is None else 0), self._texts
        if self._index is not None:
            own = [self._numbers[text]] if text in self._numbers else []
            numbers = np.unique(np.array([*self._index.candidates(text), *own], np.int64))
            texts = [self._texts[number] for number in numbers.tolist()]
        scorer = Indel.normalized_similarity
        [exact] = process.cdist([text], texts, scorer=scorer, score_cutoff=LEAST_SIMILARITY, dtype=np.float64)
        close = np.flatnonzero(exact)
        similarities = np.where(exact[close] == 1, 1, np.minimum(exact[close].round(_DIGITS), 1 - 10**-_DIGITS))
        latest = np.fromiter(map(self._latest.__getitem__, numbers[close].tolist()), np.int64)
        order = np.lexsort((-latest, -similarities))[:most]
        return list(zip(similarities[order].tolist(), numbers[close][order].tolist(), strict=True))


def _text_of(source: str) -> str:
    return without_placeholders(source) or source
