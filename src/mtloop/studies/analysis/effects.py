"""How much longer or shorter a condition takes than the baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from mtloop.harness.measures.statistics import Floats
from mtloop.studies.analysis.mixed_model import Labels, fit

MIN_PEOPLE = 3
MIN_SEGMENTS = 6


@dataclass(frozen=True)
class Timings:
    """One entry for each dialogue of one condition."""

    people: Labels
    segments: Labels
    positions: Floats
    ms_per_word: Floats


def effect(ours: Timings, baseline: Timings) -> dict[str, Any]:
    """Each pair of conditions has a model of its own, as people's slopes vary more for some pairs than for others."""
    people, segments, positions, times = (
        np.concatenate([getattr(side, name) for side in (ours, baseline)])
        for name in ("people", "segments", "positions", "ms_per_word")
    )
    treated = (np.arange(len(times)) < len(ours.people)).astype(np.intp)
    both = len(np.intersect1d(ours.people, baseline.people))
    shared = len(np.intersect1d(ours.segments, baseline.segments))
    counts = {"participants": both, "segments": shared}
    if both < MIN_PEOPLE or shared < MIN_SEGMENTS:
        return counts | _unknown(
            f"Too little data: an effect needs {MIN_PEOPLE} people and {MIN_SEGMENTS} segments under both conditions, "
            f"and there are {both} and {shared}."
        )
    fixed = np.column_stack([np.ones(len(times)), treated, positions - positions.mean()])
    y = np.log(times)
    if np.linalg.matrix_rank(np.column_stack([fixed, y])) < 4:
        return counts | _unknown("Too little data: the times do not vary, or each condition has only one position.")
    fitted = fit(y - y.mean(), fixed, people, segments, treated)
    slope, error = fitted.coefficients[1], fitted.errors[1]
    # The slope is a mean over people and over segments, so the fewer of them set the degrees of freedom.
    freedom = min(both, shared) - 1
    margin = stats.t.ppf(0.975, freedom) * error
    percent, low, high = (float(100 * np.expm1(value)) for value in (slope, slope - margin, slope + margin))
    p = float(2 * stats.t.sf(abs(slope / error), freedom))
    return counts | {"percent": percent, "interval": [low, high], "p": p, "note": None}


def _unknown(note: str) -> dict[str, Any]:
    return {"percent": None, "interval": None, "p": None, "note": note}
