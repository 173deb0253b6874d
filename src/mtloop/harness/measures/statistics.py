"""Intervals and paired tests. The segment is the unit that is resampled."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.core.progress import progress_bar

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
        return _bootstrap([self], seed)[0]


def intervals_of(figures: Sequence[Figure], seed: int = 0) -> list[list[float] | None]:
    """Each figure's `interval`. Those of equally many segments share the draws, which are most of the work."""
    together = defaultdict(list)
    for at, figure in enumerate(figures):
        if type(figure).interval is Figure.interval:
            together[len(figure.table)].append(at)
    found: dict[int, list[float] | None] = {}
    for places in together.values():
        found.update(zip(places, _bootstrap([figures[at] for at in places], seed), strict=True))
    return [found[at] if at in found else figure.interval(seed) for at, figure in enumerate(figures)]


def _bootstrap(figures: Sequence[Figure], seed: int) -> list[list[float] | None]:
    count, chance = len(figures[0].table), np.random.default_rng(seed)
    values: dict[int, list[Floats]] = {
        at: [] for at, figure in enumerate(figures) if (~np.isnan(figure.table)).any(axis=1).sum() >= 2
    }
    for size in _portions(RESAMPLES, count) if values else ():
        weights = np.array(
            [np.bincount(row, minlength=count) for row in chance.integers(count, size=(size, count))], float
        )
        for at, its_values in values.items():
            its_values.append(figures[at].reduce(figures[at].table, weights))
    return [
        np.nanpercentile(np.concatenate(values[at]), [2.5, 97.5]).tolist() if at in values else None
        for at in range(len(figures))
    ]


@dataclass(frozen=True)
class Summed:
    """A reduction that needs only the sums of the columns, which lets many tests share their work."""

    total: Callable[[Floats], Floats]  # from B rows of sums to B values

    def __call__(self, table: Floats, weights: Floats) -> Floats:
        return self.total(weights @ table)


def summed(total: Callable[[Floats], Floats]) -> Reduction:
    return Summed(total)


def mean(table: Floats, weights: Floats) -> Floats:
    return np.asarray(weights @ table[:, 0] / weights.sum(axis=1))


@summed
def ratio(sums: Floats) -> Floats:
    """The first column's sum over the second's."""
    above, below = sums.T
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
    return paired_ps([(ours, theirs)], seed)[0]


def all_pairs_p(figures: Sequence[Figure], seed: int = 0) -> Floats:
    """At [i, j], `paired_p` of those two, not corrected for their number. NaN where there is none, and 1 at [i, i]."""
    rows, columns = np.triu_indices(len(figures), 1)
    pairs = list(combinations(figures, 2))
    found = np.ones((len(figures), len(figures)))
    found[rows, columns] = found[columns, rows] = np.array(paired_ps(pairs, seed), float)
    return found


def paired_ps(pairs: Sequence[tuple[Figure, Figure]], seed: int = 0) -> list[float | None]:
    """`paired_p` of each pair. Pairs on the same segments share the shuffles, and each figure is added up once."""
    on_segments: dict[bytes, _Shuffling] = {}
    tests: list[_Test | None] = []
    for ours, theirs in pairs:
        shared = np.intersect1d(ours.segments, theirs.segments)
        if not len(shared) or np.isnan(ours.table).all():
            tests.append(None)
        else:
            tests.append(on_segments.setdefault(shared.tobytes(), _Shuffling(shared)).add(ours, theirs))
    for shuffling in on_segments.values():
        shuffling.carry_out(seed)
    return [test.p if test else None for test in tests]


class _Test:
    """Counts the shuffles that make a difference as large as the real one, which must come first."""

    def __init__(self) -> None:
        self._observed, self._as_large = np.nan, 0

    @property
    def p(self) -> float | None:
        return None if np.isnan(self._observed) else self._as_large / (SHUFFLES + 1)

    def count(self, differences: Floats) -> None:
        if not self._as_large:
            self._observed = abs(differences[0])
        self._as_large += int((~(np.abs(differences) < self._observed - _ROUNDING)).sum())


class _Shuffling:
    """The tests on one set of segments. A shuffle has a 1 for each segment that stays with its own system."""

    def __init__(self, segments: Floats) -> None:
        self._segments = segments
        self._tables: list[Floats] = []  # of the figures that need only sums
        self._columns: dict[int, slice] = {}  # by a figure's id, its place among those
        self._of_sums: list[tuple[_Test, Summed, slice, slice]] = []
        self._others: list[tuple[_Test, Reduction, Floats]] = []

    def add(self, ours: Figure, theirs: Figure) -> _Test:
        test, reduce = _Test(), ratio if ours.reduce is mean else ours.reduce
        if isinstance(reduce, Summed):
            self._of_sums.append((test, reduce, self._place(ours), self._place(theirs)))
        else:
            width = max(ours.table.shape[1], theirs.table.shape[1])
            both = np.concatenate([_widened(self._rows(one), width) for one in (ours, theirs)])
            self._others.append((test, reduce, both))
        return test

    def carry_out(self, seed: int) -> None:
        table, portions = np.hstack([np.empty((len(self._segments), 0)), *self._tables]), []
        for staying in self._shuffles(seed):
            portions.append(staying @ table)
            for test, reduce, both in self._others:
                weights = np.concatenate([staying, 1 - staying], axis=1)
                test.count(reduce(both, weights) - reduce(both, np.subtract(1, weights, out=weights)))
        stayed = np.asfortranarray(np.concatenate(portions))
        moved = stayed[0] - stayed
        moved[np.abs(moved) < 1e-13 * np.abs(stayed[0])] = 0  # or a ratio might divide by an error of rounding
        for test, summing, ours, theirs in self._of_sums:
            total = summing.total
            test.count(total(stayed[:, ours] + moved[:, theirs]) - total(moved[:, ours] + stayed[:, theirs]))

    def _shuffles(self, seed: int) -> Iterator[Floats]:
        count, chance = len(self._segments), np.random.default_rng(seed)
        yield np.ones((1, count))
        with progress_bar("Testing", SHUFFLES) as advance:
            for size in _portions(SHUFFLES, 2 * count):
                yield chance.integers(2, size=(size, count), dtype=bool).astype(float)
                advance(size)

    def _rows(self, figure: Figure) -> Floats:
        return figure.table[np.intersect1d(figure.segments, self._segments, return_indices=True)[1]]

    def _place(self, figure: Figure) -> slice:
        if id(figure) not in self._columns:
            table, start = self._rows(figure), sum(one.shape[1] for one in self._tables)
            self._tables.append(np.column_stack([table[:, 0], np.ones(len(table))]) if figure.reduce is mean else table)
            self._columns[id(figure)] = slice(start, start + self._tables[-1].shape[1])
        return self._columns[id(figure)]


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
