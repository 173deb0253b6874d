"""An n-gram language model with interpolated Kneser-Ney smoothing (Chen and Goodman 1998, section 2.7)."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

_DISCOUNT = 0.75
# Words hold no spaces, so no word is taken for one of these.
START, END, UNKNOWN = " start", " end", " unknown"

Gram = tuple[str, ...]


class LanguageModel:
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
