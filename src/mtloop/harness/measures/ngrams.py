"""BLEU's and chrF's statistics for many segments at once, and the scores of many sums at once. All are sacrebleu's."""

import math
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.measures.statistics import Floats

Counts = NDArray[np.int64]

_WORD_ORDERS, _CHARACTER_ORDERS = 4, 6
_RECALL_WEIGHT = 4  # chrF2's beta, squared
_LOG_OF_ZERO = -9999999999


def bleu_statistics(segments: Sequence[Sequence[list[str]]]) -> Floats:
    """Each segment is the words of a hypothesis and then those of its references, of which all have equally many.

    A row has the hypothesis's length, the nearest reference's, the matched n-grams of each order, and all of them.
    """
    texts = list(chain.from_iterable(segments))
    words = list(chain.from_iterable(texts))
    numbers = {word: number for number, word in enumerate(set(words))}
    lengths = np.array(list(map(len, texts))).reshape(len(segments), -1)
    matched = _matches(np.array(list(map(numbers.__getitem__, words)), np.int64), lengths, _WORD_ORDERS)
    ours, theirs = lengths[:, :1], np.sort(lengths[:, 1:])
    nearest = np.take_along_axis(theirs, np.abs(theirs - ours).argmin(axis=1)[:, None], axis=1)
    return np.hstack([ours, nearest, matched, np.maximum(ours - np.arange(_WORD_ORDERS), 0)], dtype=float)


def chrf_statistics(segments: Sequence[Sequence[str]]) -> Floats:
    """For each order the n-grams of the hypothesis, those of the reference that scores best, and the matched."""
    hypotheses, *references = zip(*(["".join(text.split()) for text in texts] for texts in segments), strict=True)
    each = np.array([_chrf_against(hypotheses, some) for some in references])
    return np.asarray(each[np.argmax([chrf_of(statistics) for statistics in each], axis=0), np.arange(len(segments))])


def bleu_of(sums: Floats) -> Floats:
    """With the smoothing of NIST's script, which gives the kth order without a match 1 / 2**k of a match."""
    (ours, theirs), matched, found = sums.T[:2], sums.T[2 : 2 + _WORD_ORDERS], sums.T[2 + _WORD_ORDERS :]
    smoothed = np.where(matched == 0, _over(100.0, 2.0 ** np.cumsum(matched == 0, axis=0) * found), 0)
    precisions = _over(100.0 * matched, found) + smoothed
    logs = np.where(precisions > 0, _each(math.log, np.where(precisions > 0, precisions, 1)), _LOG_OF_ZERO)
    brevity = np.where(ours < theirs, _each(math.exp, 1 - _over(theirs, ours)), 1)
    return np.where(matched.any(axis=0), brevity * _each(math.exp, sum(logs[1:], logs[0]) / _WORD_ORDERS), 0)


def chrf_of(sums: Floats) -> Floats:
    """An order counts only if both sides have n-grams of it."""
    ours, theirs, matched = (sums.T[part::3] for part in range(3))
    orders = ((ours > 0) & (theirs > 0)).sum(axis=0)
    precision, recall = (_over(sum(_over(matched, side)), orders) for side in (ours, theirs))
    return 100 * _over((1 + _RECALL_WEIGHT) * precision * recall, _RECALL_WEIGHT * precision + recall)


def _chrf_against(hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
    texts = list(chain.from_iterable(zip(hypotheses, references, strict=True)))
    lengths = np.array(list(map(len, texts))).reshape(-1, 2)
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    ours, theirs = (np.maximum(side[:, None] - np.arange(_CHARACTER_ORDERS), 0) for side in lengths.T)
    parts = ours * (theirs > 0), theirs, _matches(characters, lengths, _CHARACTER_ORDERS)
    return np.stack(parts, axis=2, dtype=float).reshape(len(lengths), -1)


def _matches(tokens: Counts, lengths: Counts, orders: int) -> Floats:
    """As [segments, orders]: the first text's n-grams, each at most as often as one of the other texts has it.

    `tokens` are all texts in a row, and `lengths` theirs as [segments, texts]. An n-gram's number is made of its last
    token and the number of what comes before that. Only a matched n-gram can begin a longer one, so the rest drop out.
    """
    count, sides = lengths.shape
    text = np.repeat(np.arange(lengths.size), lengths.ravel())
    side, ends, kinds = text % sides, np.cumsum(lengths)[text], int(tokens.max(initial=0)) + 1
    places, numbers, segment_of = np.arange(len(tokens)), text // sides, np.arange(count)
    matched = np.zeros((count, orders))
    for order in range(orders):
        distinct, numbers = _numbered(numbers * kinds + tokens[places + order])
        times = np.bincount(side[places] * len(distinct) + numbers, minlength=sides * len(distinct)).reshape(sides, -1)
        clipped, segment_of = np.minimum(times[0], times[1:].max(axis=0)), segment_of[distinct // kinds]
        matched[:, order] = np.bincount(segment_of, clipped, count)
        going_on = (clipped[numbers] > 0) & (places + order + 1 < ends[places])
        places, numbers = places[going_on], numbers[going_on]
    return matched


def _numbered(keys: Counts) -> tuple[Counts, Counts]:
    """As np.unique with its inverse. Sorting keys with their places packed in is much quicker than argsort."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()).bit_length() + bits > 62:
        return np.unique(keys, return_inverse=True)
    packed = np.sort(keys << bits | np.arange(len(keys)))
    ordered, numbers = packed >> bits, np.empty_like(keys)
    is_new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    numbers[packed & ((1 << bits) - 1)] = np.cumsum(is_new) - 1
    return ordered[is_new], numbers


def _over(above: Floats | float, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.inf))


def _each(function: Callable[[float], float], values: Floats) -> Floats:
    """numpy's own logarithm and exponential can differ from Python's, and so from sacrebleu's, in the last digit."""
    return np.fromiter(map(function, values.ravel().tolist()), float, values.size).reshape(values.shape)
