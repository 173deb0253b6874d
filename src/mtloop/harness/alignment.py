"""The longest common subsequence of two lists of words."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray


def common_words(ours: Sequence[str], theirs: Sequence[str], anchors: Collection[int] = ()) -> list[tuple[int, int]]:
    """Pairs of positions that hold equal words, in order.

    They cover as many as can be of `anchors`, which are positions in `theirs`, and then as many other words.
    On a tie each pair in turn is the leftmost possible, first in `theirs` and then in `ours`.
    """
    numbers = {word: number for number, word in enumerate(ours)}
    weights = [len(theirs) + 1 if their in anchors else 1 for their in range(len(theirs))]
    best = _best_weights([numbers[word] for word in ours], [numbers.get(word, -1) for word in theirs], weights)
    pairs, start = [], 0
    for their, word in enumerate(theirs):
        if numbers.get(word, -1) >= start:  # a word's number is its last position
            our = ours.index(word, start)
            if best[their + 1][~(our + 1)] + weights[their] == best[their][~start]:
                pairs.append((our, their))
                start = our + 1
    return pairs


def _best_weights(ours: list[int], theirs: list[int], weights: list[int]) -> list[NDArray[np.int32]]:
    """At [t][~o], the weight for theirs[t:] and ours[o:]. Rows run backwards, as numpy accumulates forwards."""
    rows = (np.array(theirs)[:, None] == np.array([-2, *reversed(ours)])) * np.array(weights, np.int32)[:, None]
    best = [np.zeros(len(ours) + 1, np.int32)]
    for their in reversed(range(len(theirs))):
        row = later = best[-1]
        if theirs[their] >= 0:  # a word that `ours` lacks changes nothing
            row = rows[their]
            paired = row[1:]
            paired += later[:-1]
            np.maximum.accumulate(np.maximum(row, later, out=row), out=row)
        best.append(row)
    return best[::-1]
