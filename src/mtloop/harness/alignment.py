"""The longest common subsequence of two lists of words."""

from collections.abc import Collection, Sequence

import numpy as np


def common_words(ours: Sequence[str], theirs: Sequence[str], anchors: Collection[int] = ()) -> list[tuple[int, int]]:
    """Pairs of positions that hold equal words, in order.

    They cover as many as can be of `anchors`, which are positions in `theirs`, and then as many other words.
    On a tie each pair in turn is the leftmost possible, first in `theirs` and then in `ours`.
    """
    numbers = {word: number for number, word in enumerate(ours)}
    our_numbers = np.array([numbers[word] for word in ours])
    weights = [len(theirs) + 1 if their in anchors else 1 for their in range(len(theirs))]
    best = np.zeros((len(theirs) + 1, len(ours) + 1), np.int32)  # at [t, o], the weight for theirs[t:] and ours[o:]
    for their in reversed(range(len(theirs))):
        paired = (our_numbers == numbers.get(theirs[their], -1)) * (best[their + 1, 1:] + weights[their])
        best[their, :-1] = np.maximum.accumulate(np.maximum(best[their + 1, :-1], paired)[::-1])[::-1]
    pairs, start = [], 0
    for their, word in enumerate(theirs):
        if numbers.get(word, -1) >= start:  # a word's number is its last position
            our = ours.index(word, start)
            if best[their + 1, our + 1] + weights[their] == best[their, start]:
                pairs.append((our, their))
                start = our + 1
    return pairs
