"""Ranks text by how much more it resembles a domain than text in general (Moore and Lewis 2010, section 3)."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from random import Random

from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.words import RAW
from mtloop.harness.data.training.corpus import Corpus, Row

_SHOWN_EVERY = 1000
_DISCOUNT = 0.75
# Words hold no spaces, so no word is taken for one of these.
START, END, UNKNOWN = " start", " end", " unknown"

Gram = tuple[str, ...]


def select(pool: Corpus, domain: Iterable[str], top: int, sample_words: int, seed: int) -> Iterator[Row]:
    """The `top` rows whose references, in the second file, are most like the domain."""
    yield from pool.rows_at(most_in_domain(domain, lambda: pool.lines(1), top, sample_words, seed))


def most_in_domain(
    domain: Iterable[str], pool: Callable[[], Iterable[str]], top: int, sample_words: int, seed: int
) -> set[int]:
    """The positions of the pool's `top` lines. `pool` is read twice, and only a sample of it is held."""
    inside = _sample(domain, sample_words, seed)
    counts = Counter(word for sentence in inside for word in sentence)
    vocabulary = [word for word, count in counts.items() if count > 1]
    ours, general = (LanguageModel(text, vocabulary) for text in (inside, _sample(pool(), counts.total(), seed)))

    with progress_bar("Ranking", None) as advance:

        def scored(position: int, line: str) -> tuple[float, int]:
            if position % _SHOWN_EVERY == _SHOWN_EVERY - 1:
                advance(_SHOWN_EVERY)
            words = RAW.split(line)
            return ours.cross_entropy(words) - general.cross_entropy(words), position

        best = heapq.nsmallest(top, (scored(position, line) for position, line in enumerate(pool()) if line))
    return {position for _, position in best}


def _sample(lines: Iterable[str], words: int, seed: int) -> list[list[str]]:
    """Random lines, as few as make up `words` words."""
    chance, held = Random(seed), 0
    heap: list[tuple[float, list[str]]] = []
    for line in filter(None, lines):
        lot = chance.random()
        if held < words or lot > heap[0][0]:
            heapq.heappush(heap, (lot, sentence := RAW.split(line)))
            held += len(sentence)
            while held - len(heap[0][1]) >= words:
                held -= len(heapq.heappop(heap)[1])
    return [sentence for _, sentence in heap]


class LanguageModel:
    """An n-gram model with interpolated Kneser-Ney smoothing."""

    def __init__(self, sentences: Iterable[Sequence[str]], vocabulary: Collection[str], order: int = 5) -> None:
        self.order = order
        self.words = {word: word for word in vocabulary}  # so that all n-grams share one copy of each word
        level = Counter(gram for sentence in sentences for gram in self._grams(sentence))
        self.counts: dict[Gram, int] = {}
        for _ in range(order):
            self.counts |= level
            shorter: Counter[Gram] = Counter()
            for gram, count in level.items():
                # A shorter n-gram counts the different words before it. Nothing comes before a sentence's start.
                shorter[gram[1:]] += count if gram[1:2] == (START,) else 1
            level = shorter
        self.totals: Counter[Gram] = Counter()
        self.followers: Counter[Gram] = Counter()
        for gram, count in self.counts.items():
            context = gram[:-1]
            self.totals[context] += count
            self.followers[context] += 1

    def probability(self, gram: Gram) -> float:
        """Of the last word, given the others."""
        probability = 1 / (len(self.words) + 2)
        for start in reversed(range(len(gram))):
            context = gram[start:-1]
            if not (total := self.totals[context]):
                break
            seen = max(self.counts.get(gram[start:], 0) - _DISCOUNT, 0)
            probability = (seen + _DISCOUNT * self.followers[context] * probability) / total
        return probability

    def cross_entropy(self, sentence: Sequence[str]) -> float:
        """Bits per word, the sentence's end included."""
        return -sum(math.log2(self.probability(gram)) for gram in self._grams(sentence)) / (len(sentence) + 1)

    def _grams(self, sentence: Sequence[str]) -> Iterator[Gram]:
        padded = (*[START] * (self.order - 1), *(self.words.get(word, UNKNOWN) for word in sentence), END)
        return (padded[at : at + self.order] for at in range(len(sentence) + 1))
