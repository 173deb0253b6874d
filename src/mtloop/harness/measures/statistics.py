"""Intervals and paired tests. The segment is the unit that is resampled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


RESAMPLES = 1000  # both as in sacrebleu
SHUFFLES = 10_000
LOWEST_P = 1 / (SHUFFLES + 1)
_CELLS_AT_ONCE = 2_000_000  # bounds memory
_RUNS = 32
_ROUNDING = 1e-9  # sums in another order may differ by this

# From a row of numbers for each segment [N, K], and how often each segment counts [B, N], to B values.
Reduction = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Figure:
    """A number that is made from segments, and can be made again from any sample of them."""

    segments: Floats  # which they are
    table: Floats
    reduce: Reduction

    @property
    def value(self) -> float | None:
        value = self.reduce(self.table, np.ones((1, len(self.table))))[0] if len(self.table) else np.nan
        return None if np.isnan(value) else float(value)

    def among(self, segments: Floats) -> "Figure":
        chosen = np.isin(self.segments, segments)
        return Figure(self.segments[chosen], self.table[chosen], self.reduce)

    def interval(self, seed: int = 0) -> list[float] | None:
        """The percentile bootstrap's 95% interval. One segment gives none."""
        count = len(self.table)
        if (~np.isnan(self.table)).any(axis=1).sum() < 2:
            return None
        chance = np.random.default_rng(seed)
        values = []
        for size in _portions(RESAMPLES, count):
            draws = chance.integers(count, size=(size, count))
            values.append(
                self.reduce(self.table, np.array([np.bincount(row, minlength=count) for row in draws], float))
            )
        return [float(bound) for bound in np.nanpercentile(np.concatenate(values), [2.5, 97.5])]


def summed(total: Callable[[Sequence[float]], float]) -> Reduction:
    def reduce(table: Floats, weights: Floats) -> Floats:
        sums = np.ascontiguousarray(weights @ table)
        # Few segments give the same sums again and again. Rows sort far quicker as bytes than with axis=0.
        as_bytes = sums.view(f"V{sums.itemsize * sums.shape[1]}")[:, 0]
        _, first, places = np.unique(as_bytes, return_index=True, return_inverse=True)
        return np.array([total(row) for row in sums[first].tolist()])[places]

    return reduce


def mean(table: Floats, weights: Floats) -> Floats:
    return np.asarray(weights @ table[:, 0] / weights.sum(axis=1))


def ratio(table: Floats, weights: Floats) -> Floats:
    """The first column's sum over the second's."""
    above, below = (weights @ table).T
    return np.asarray(above / np.where(below > 0, below, np.nan))


def by_segment(segments: Floats, values: Floats) -> Figure:
    """The mean of values of which a segment may have several. Those are resampled together."""
    return clustered(segments, values[:, None], mean)


def clustered(clusters: Floats, table: Floats, reduce: Reduction) -> Figure:
    """Rows of one cluster, such as the dialogues on one sentence, are not independent, so are resampled as one."""
    distinct, places, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if isinstance(reduce, Quantile):
        widths = sizes * table.shape[1]
        side_by_side = np.full((len(distinct), widths.max(initial=1)), np.nan)
        filled = np.arange(side_by_side.shape[1]) < widths[:, None]
        side_by_side[filled] = table[np.argsort(places, kind="stable")].ravel()
        return Figure(distinct, side_by_side, reduce)
    if reduce is mean:
        table, reduce = np.column_stack([table, np.ones(len(table))]), ratio
    sums = np.zeros((len(distinct), table.shape[1]))
    np.add.at(sums, places, table)
    return Figure(distinct, sums, reduce)


class Quantile:
    """The reduction to a quantile of all numbers in the table, NaN aside, interpolated as numpy does."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._ranked: _Ranked | None = None  # of the last table, as it comes again with each portion of weights

    def __call__(self, table: Floats, weights: Floats) -> Floats:
        if self._ranked is None or self._ranked.table is not table:
            self._ranked = _Ranked(table)
        return self._ranked.quantile(self._share, weights)


class _Ranked:
    """A table's numbers in order, in runs, so that a rank is found without adding up every weight."""

    def __init__(self, table: Floats) -> None:
        rows, columns = np.nonzero(~np.isnan(table))
        order = np.argsort(table[rows, columns])
        self.table, self._values, self._rows = table, table[rows, columns][order], rows[order]
        self._length = len(order) // _RUNS + 1
        cells = self._rows * _RUNS + np.arange(len(order)) // self._length
        self._counts = np.bincount(cells, minlength=len(table) * _RUNS).reshape(-1, _RUNS).astype(float)

    def quantile(self, share: float, weights: Floats) -> Floats:
        if not len(self._values):
            return np.full(len(weights), np.nan)
        reached = (weights @ self._counts).cumsum(axis=1)
        rank = share * (reached[:, -1:] - 1)
        low, high = (self._at(whole, weights, reached) for whole in (np.floor(rank), np.ceil(rank)))
        return np.where(reached[:, -1] > 0, low + (high - low) * (rank[:, 0] % 1), np.nan)

    def _at(self, rank: Floats, weights: Floats, reached: Floats) -> Floats:
        run = (reached > rank).argmax(axis=1)[:, None]
        before = np.where(run > 0, np.take_along_axis(reached, run - 1, axis=1), 0)
        members = np.minimum(run * self._length + np.arange(self._length), len(self._values) - 1)
        within = before + np.take_along_axis(weights, self._rows[members], axis=1).cumsum(axis=1)
        return np.asarray(self._values[members[np.arange(len(members)), (within > rank).argmax(axis=1)]])


def paired_p(ours: Figure, theirs: Figure, seed: int = 0) -> float | None:
    """Two-sided approximate randomization (Riezler and Maxwell 2005), on the segments that both have."""
    shared, our_rows, their_rows = np.intersect1d(ours.segments, theirs.segments, return_indices=True)
    if not len(shared) or np.isnan(ours.table).all():
        return None
    width = max(ours.table.shape[1], theirs.table.shape[1])
    both = np.concatenate([_widened(ours.table[our_rows], width), _widened(theirs.table[their_rows], width)])

    def difference(unswapped: Floats) -> Floats:
        weights = np.concatenate([unswapped, 1 - unswapped], axis=1)
        return np.abs(ours.reduce(both, weights) - ours.reduce(both, np.subtract(1, weights, out=weights)))

    observed = difference(np.ones((1, len(shared))))[0]
    if np.isnan(observed):
        return None
    chance = np.random.default_rng(seed)
    coins = (
        chance.integers(2, size=(size, len(shared)), dtype=bool).astype(float)
        for size in _portions(SHUFFLES, len(both))
    )
    as_large = sum(int((~(difference(tossed) < observed - _ROUNDING)).sum()) for tossed in coins)
    return (as_large + 1) / (SHUFFLES + 1)


def holm(values: Sequence[float]) -> list[float]:
    """p-values corrected for their number (Holm 1979)."""
    corrected, floor = [0.0] * len(values), 0.0
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        floor = corrected[index] = max(floor, min(1.0, (len(values) - rank) * values[index]))
    return corrected


def _portions(total: int, cells: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // cells)
    return (min(size, total - done) for done in range(0, total, size))


def _widened(table: Floats, width: int) -> Floats:
    return np.pad(table, ((0, 0), (0, width - table.shape[1])), constant_values=np.nan)


Labels = NDArray[np.intp]
