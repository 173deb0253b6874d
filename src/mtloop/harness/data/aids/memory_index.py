"""Finds the few texts, among millions, that are worth comparing with a query.

It is an inverted index of short runs of UTF-8 bytes, so it needs no word rule and suits every script. A text enters
it with a sample of its runs, of about the same size whatever its length. A query looks up all of its own, the rarest
first, until it has read as many entries as it may.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

RUN_BYTES = (4, 8)  # the short runs survive edits, and the long ones stay rare in a large memory
RUNS_PER_TEXT = 48
ENTRIES_READ = 60_000
CANDIDATES = 1000

_BUCKET_BITS = 24
_TEXTS_AT_ONCE = 20_000  # bounds memory while it is built
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplicative hash
_LOW_HALF = np.uint64(2**32 - 1)

Numbers = NDArray[np.uint64]


class MemoryIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        keys = []  # each a bucket in its high half, and a text's place in its low half
        self._lengths = np.empty(len(texts), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            encoded = [_encoded(text) for text in texts[start : start + _TEXTS_AT_ONCE]]
            lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
            self._lengths[start : start + len(encoded)] = lengths
            keys.append(_sampled(encoded, lengths, start))
        ordered = np.concatenate(keys)
        del keys
        ordered.sort()
        edges = np.arange(2**_BUCKET_BITS + 1, dtype=np.uint64) << np.uint64(32)
        self._starts = np.searchsorted(ordered, edges).astype(np.uint32)
        self._places = ordered.astype(np.uint32)

    def candidates(self, query: str) -> list[int]:
        """The places of the texts that seem to share the most with it."""
        encoded = _encoded(query)
        buckets = np.unique(_buckets(np.concatenate([_hashes(encoded, size) for size in RUN_BYTES])))
        starts = self._starts[buckets].astype(np.int64)
        sizes = self._starts[buckets + np.uint64(1)] - starts
        rarest = np.argsort(sizes, kind="stable")
        read = rarest[: max(1, int(np.searchsorted(np.cumsum(sizes[rarest]), ENTRIES_READ)))]
        entries = np.concatenate(
            [self._places[start : start + size] for start, size in zip(starts[read], sizes[read], strict=True)]
        )
        places, shared = np.unique(entries, return_counts=True)
        if len(places) > CANDIDATES:
            lengths = self._lengths[places]
            # A longer text has a thinner sample, so each of its runs stands for more.
            estimate = np.minimum(shared / _share_kept(lengths), len(RUN_BYTES) * np.minimum(lengths, len(encoded)))
            places = places[np.argpartition(-estimate / (lengths + len(encoded)), CANDIDATES)[:CANDIDATES]]
        return list(places.tolist())


def _encoded(text: str) -> bytes:
    return f" {text} ".encode(errors="replace").ljust(max(RUN_BYTES))


def _share_kept(lengths: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.minimum(1, RUNS_PER_TEXT / len(RUN_BYTES) / lengths))


def _sampled(encoded: Sequence[bytes], lengths: NDArray[np.int64], first: int) -> Numbers:
    """A run's own hash decides whether it is kept, so that like texts keep like runs."""
    joined = b"".join(encoded)
    places = np.repeat(np.arange(first, first + len(encoded), dtype=np.uint64), lengths)
    limits = np.repeat((_share_kept(lengths.astype(np.float32)).astype(np.float64) * 2**32).astype(np.uint64), lengths)
    keys = []
    for size in RUN_BYTES:
        hashes = _hashes(joined, size)
        kept = np.flatnonzero((hashes & _LOW_HALF) < limits[: len(hashes)])
        kept = kept[places[kept] == places[kept + size - 1]]
        keys.append(_buckets(hashes[kept]) << np.uint64(32) | places[kept])
    both = np.sort(np.concatenate(keys))
    return both[np.append(True, both[1:] != both[:-1])] if len(both) else both


def _hashes(data: bytes, size: int) -> Numbers:
    """Of the run of that size at each offset."""
    runs = np.ndarray((max(0, len(data) - size + 1),), "<u8", data + bytes(8), strides=(1,))
    mixed = (runs & np.uint64(2 ** (8 * size) - 1)) * _MULTIPLIER
    return np.asarray((mixed ^ (mixed >> np.uint64(32))) * _MULTIPLIER)


def _buckets(hashes: Numbers) -> Numbers:
    return hashes >> np.uint64(64 - _BUCKET_BITS)
