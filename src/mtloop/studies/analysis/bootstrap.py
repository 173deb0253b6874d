"""Figures that depend on who was drawn as well as on what they translated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mtloop.harness.measures.statistics import RESAMPLES, Figure, Floats, Labels
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS, two_sided_p

_AT_ONCE = 100  # bounds memory, as does the next
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class CrossedFigure(Figure):
    """Its table has a row for each dialogue, so segments repeat."""

    people: Labels

    def interval(self, seed: int = 0) -> list[float] | None:
        if min(len(set(self.people)), len(set(self.segments))) < 2:
            return None
        draws = _weights(self.people, self.segments, seed)
        values = np.concatenate([self.reduce(self.table, weights[weights.any(axis=1)]) for weights in draws])
        return [float(bound) for bound in np.nanpercentile(values, [2.5, 97.5])]


def crossed_p(ours: CrossedFigure, theirs: CrossedFigure, seed: int, differences: Floats | None = None) -> float | None:
    """The difference over its bootstrap error, against Student's t. `differences` are its draws, if they are made."""
    people, segments = (
        len(np.intersect1d(getattr(ours, name), getattr(theirs, name))) for name in ("people", "segments")
    )
    if people < MIN_PEOPLE or segments < MIN_SEGMENTS or ours.value is None or theirs.value is None:
        return None
    differences = _differences(ours, theirs, seed) if differences is None else differences
    difference, error = abs(ours.value - theirs.value), float(np.nanstd(differences))
    if difference < 1e-9:
        return 1.0
    return two_sided_p(difference / max(error, 1e-12), min(people, segments) - 1)


def _differences(ours: CrossedFigure, theirs: CrossedFigure, seed: int) -> Floats:
    """Both sides get the same draws, which pairs them."""
    differences = []
    for weights in _weights(np.append(ours.people, theirs.people), np.append(ours.segments, theirs.segments), seed):
        left, right = np.split(weights, [len(ours.table)], axis=1)
        drawn = left.any(axis=1) & right.any(axis=1)
        differences.append(ours.reduce(ours.table, left[drawn]) - theirs.reduce(theirs.table, right[drawn]))
    return np.concatenate(differences)


def resampled_together(
    figures: Sequence[Mapping[str, CrossedFigure]], people: int, segments: int, seed: int
) -> list[dict[str, Floats]]:
    """The values of every figure of every condition in the same draws, which a large run can afford only once."""
    chance = np.random.default_rng(seed)
    drawn: list[dict[str, list[Floats]]] = [{key: [] for key in each} for each in figures]
    widest = max([segments, *(len(one.table) for each in figures for one in each.values())])
    at_once = max(1, min(_AT_ONCE, _CELLS_AT_ONCE // widest))
    for done in range(0, RESAMPLES, at_once):
        size = min(at_once, RESAMPLES - done)
        of_people, of_segments = (
            np.array([np.bincount(chance.integers(count, size=count), minlength=count) for _ in range(size)], float)
            for count in (people, segments)
        )
        for each, values in zip(figures, drawn, strict=True):
            weights: dict[bytes, Floats] = {}  # most figures of a condition are of the same dialogues
            for key, figure in each.items():
                if (rows := figure.people.tobytes() + figure.segments.tobytes()) not in weights:
                    weights[rows] = of_people[:, figure.people] * of_segments[:, figure.segments.astype(np.intp)]
                some = weights[rows].any(axis=1)
                values[key].append(found := np.full(size, np.nan))
                if some.any():
                    found[some] = figure.reduce(figure.table, weights[rows] if some.all() else weights[rows][some])
    return [{key: np.concatenate(parts) for key, parts in values.items()} for values in drawn]


def _weights(people: Labels, segments: Floats, seed: int) -> Iterator[Floats]:
    """The pigeonhole bootstrap (Owen 2007): people and segments are drawn independently."""
    factors = [np.unique(labels, return_inverse=True) for labels in (people, segments)]
    chance = np.random.default_rng(seed)
    for _ in range(RESAMPLES // _AT_ONCE):
        weights = np.ones((_AT_ONCE, len(people)))
        for levels, index in factors:
            weights *= chance.multinomial(len(levels), np.full(len(levels), 1 / len(levels)), _AT_ONCE)[:, index]
        yield weights
