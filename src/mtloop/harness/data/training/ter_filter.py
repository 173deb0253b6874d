"""Finds the synthetic triplets that look like real post-edits (Junczys-Dowmunt and Grundkiewicz 2016)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.words import MAX_WORDS, RAW
from mtloop.harness.data.training.corpus import Corpus, Row

MAX_REAL_TRIPLETS = 100_000
_CELLS_AT_ONCE = 4_000_000

Floats = NDArray[np.float64]
CountEdits = Callable[[list[str], list[str]], Sequence[int]]  # TER's four kinds of edit, from a draft to its reference


def filter_triplets(
    synthetic: Corpus, real: Corpus, count_edits: CountEdits, neighbours: int, radius: float
) -> Iterator[Row]:
    """`real` has references and drafts. Both corpora are checked at once, and the search starts with the first row."""
    edits = (row[1:] for row in synthetic.rows())
    like = statistics_of(islice(real.rows(), MAX_REAL_TRIPLETS), count_edits)
    like = like[~np.isnan(like).any(axis=1)]
    if not len(like):
        raise InputError(f"{real.files[0]} and {real.files[1]} hold no pair of lines to compare with: check them.")

    def chosen() -> Iterator[Row]:
        yield from synthetic.rows_at(nearest_to(like, edits, count_edits, neighbours, radius))

    return chosen()


def _statistics(reference: str, draft: str, count_edits: CountEdits) -> list[float]:
    """The reference's length, TER's four kinds of edit, and TER. Tokenized and raw text give the same."""
    ours, theirs = RAW.split(draft), RAW.split(reference)
    if not (0 < len(ours) <= MAX_WORDS and 0 < len(theirs) <= MAX_WORDS):
        return [np.nan] * 6
    edits = count_edits(ours, theirs)
    return [len(theirs), *edits, sum(edits) / len(theirs)]


def statistics_of(edits: Iterable[Row], count_edits: CountEdits) -> Floats:
    """A row for each pair of reference and draft."""
    return np.array([_statistics(reference, draft, count_edits) for reference, draft in edits], float).reshape(-1, 6)


def nearest_to(
    real: Floats, synthetic: Iterable[Row], count_edits: CountEdits, neighbours: int, radius: float
) -> set[int]:
    """The positions of each real triplet's nearest synthetic ones, within `radius` standard deviations."""
    scale = np.where(real.std(axis=0) > 0, real.std(axis=0), 1)
    distinct, counts = np.unique(real / scale, axis=0, return_counts=True)
    # Real triplets with the same statistics take the next nearest, or common kinds of edit would become rare.
    nearest = [_Nearest(count * neighbours) for count in counts]
    rows, done = iter(synthetic), 0
    with progress_bar("Comparing", None) as advance:
        while len(block := statistics_of(islice(rows, max(1, _CELLS_AT_ONCE // distinct.size)), count_edits) / scale):
            distances = np.linalg.norm(distinct[:, None] - block[None], axis=2)
            for row in np.flatnonzero((distances <= radius).any(axis=1)):
                close = np.flatnonzero(distances[row] <= radius)
                nearest[row].offer(distances[row, close], close + done)
            done += len(block)
            advance(len(block))
    return {int(position) for found in nearest for position in found.positions}


class _Nearest:
    def __init__(self, count: int) -> None:
        self.count = count
        self.distances: Floats = np.zeros(0)
        self.positions: NDArray[np.intp] = np.zeros(0, np.intp)

    def offer(self, distances: Floats, positions: NDArray[np.intp]) -> None:
        distances, positions = np.append(self.distances, distances), np.append(self.positions, positions)
        best = np.argsort(distances, kind="stable")[: self.count]
        self.distances, self.positions = distances[best], positions[best]
