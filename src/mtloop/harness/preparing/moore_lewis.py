"""Ranks text by how much more it resembles a domain than text in general (Moore and Lewis 2010, section 3)."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from random import Random

from mtloop.harness.preparing.language_model import LanguageModel
from mtloop.harness.progress import progress_bar
from mtloop.harness.words import RAW

_SHOWN_EVERY = 1000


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
