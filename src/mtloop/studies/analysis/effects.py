"""How much longer or shorter a condition takes than the baseline."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from mtloop.harness.measures.statistics import Floats, Labels

MIN_PEOPLE = 3
MIN_SEGMENTS = 6


@dataclass(frozen=True)
class Timings:
    """One entry for each dialogue of one condition."""

    people: Labels
    segments: Labels
    positions: Floats
    ms_per_word: Floats


class Effect(TypedDict):
    participants: int  # under both conditions, as are the segments
    segments: int
    percent: float | None
    interval: list[float] | None
    p: float | None
    note: str | None  # why there is no estimate, or what it rests on


def effect(ours: Timings, baseline: Timings) -> Effect:
    """Each pair of conditions has a model of its own, as people's slopes vary more for some pairs than for others."""
    people, segments, positions, times = (
        np.concatenate([getattr(side, name) for side in (ours, baseline)])
        for name in ("people", "segments", "positions", "ms_per_word")
    )
    treated = (np.arange(len(times)) < len(ours.people)).astype(np.intp)
    both = len(np.intersect1d(ours.people, baseline.people))
    shared = len(np.intersect1d(ours.segments, baseline.segments))
    if both < MIN_PEOPLE or shared < MIN_SEGMENTS:
        return unknown(
            both,
            shared,
            f"Too little data: an effect needs {MIN_PEOPLE} people and {MIN_SEGMENTS} segments under both conditions, "
            f"and there are {both} and {shared}.",
        )
    fixed = np.column_stack([np.ones(len(times)), treated, positions - positions.mean()])
    y = np.log(times)
    if np.linalg.matrix_rank(np.column_stack([fixed, y])) < 4:
        return unknown(both, shared, "Too little data: the times do not vary, or each condition has only one position.")
    from mtloop.studies.analysis.mixed_model import fit  # scipy is slow to import

    fitted = fit(y - y.mean(), fixed, people, segments, treated)
    # The slope is a mean over people and over segments, so the fewer of them set the degrees of freedom.
    return estimated(both, shared, fitted.coefficients[1], fitted.errors[1], min(both, shared) - 1)


def estimated(people: int, segments: int, slope: float, error: float, freedom: int, note: str | None = None) -> Effect:
    """From a difference in log time."""
    from scipy import stats

    margin = stats.t.ppf(0.975, freedom) * error
    percent, low, high = (float(100 * np.expm1(value)) for value in (slope, slope - margin, slope + margin))
    p = two_sided_p(abs(slope / error), freedom)
    return Effect(participants=people, segments=segments, percent=percent, interval=[low, high], p=p, note=note)


def two_sided_p(t: float, freedom: int) -> float:
    from scipy import stats

    return float(2 * stats.t.sf(t, freedom))


def unknown(participants: int, segments: int, note: str) -> Effect:
    return Effect(participants=participants, segments=segments, percent=None, interval=None, p=None, note=note)
