"""How much times vary beyond what person and sentence explain: in a pilot, and in the public studies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import numpy as np

from mtloop.harness.measures.statistics import Floats, Labels
from mtloop.harness.reports.rounds import Mask
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS, Timings

SHIPPED = Path(__file__).with_name("public-noise.json")
_MOST_PEOPLE, _MOST_SEGMENTS = 40, 500  # in one fit: more would be slow, and would hardly change a plan
_UNSPLIT = "Few segments were done twice under one condition, so how effects vary by segment is from public studies."


@dataclass(frozen=True)
class Noise:
    """Standard deviations, on the scale of log time."""

    name: str
    residual: float
    by_person: float  # of people's own effects
    by_segment: float  # of segments' own effects
    caveat: str = ""


def public_noise() -> list[Noise]:
    return [Noise(**study) for study in json.loads(SHIPPED.read_text("utf-8"))["studies"]]


def fitted_noise(name: str, baseline: Timings, others: Sequence[Timings]) -> Noise | None:
    """By the model that tests a study, averaged over the conditions that it could test. None if there are none."""
    variances, weights, caveat = [], [], ""
    for ours in others:
        people = np.intersect1d(ours.people, baseline.people)
        segments = np.intersect1d(ours.segments, baseline.segments)
        tested = len(people) >= MIN_PEOPLE and len(segments) >= MIN_SEGMENTS
        if tested and (found := _variances([baseline, ours])) is not None:
            if _repeated(ours) + _repeated(baseline) < MIN_SEGMENTS:
                found, caveat = _with_borrowed_split(found), _UNSPLIT
            variances.append(found)
            weights.append(len(ours.people))
    if not variances:
        return None
    _, person, _, segment, residual = np.average(variances, axis=0, weights=weights)
    # A person's effect is the difference of their two deviations, one for each condition.
    return Noise(name, sqrt(residual), sqrt(2 * person), sqrt(2 * segment), caveat)


def _repeated(timings: Timings) -> int:
    """How many segments have several times."""
    return int((np.unique(timings.segments, return_counts=True)[1] > 1).sum())


def _with_borrowed_split(variances: Floats) -> Floats:
    """With one time for each segment and condition, the fit knows only the sum of the last two variances."""
    both = variances[3:].sum()
    segment = min(np.median([one.by_segment for one in public_noise()]) ** 2 / 2, both / 2)
    return np.append(variances[:3], [segment, both - segment])


def residual_noise(name: str, conditions: Sequence[Timings], lenders: Sequence[Noise]) -> Noise | None:
    """For times that compare no conditions. How an effect varies is then the median of `lenders`."""
    largest = max(conditions, key=lambda timings: len(timings.people))
    if len(largest.people) < MIN_PEOPLE * MIN_SEGMENTS or (found := _variances([largest])) is None:
        return None
    caveat = "It tests no effect, so how effects vary is taken from the public studies that do."
    residual = found[-1]
    if _repeated(largest) < MIN_SEGMENTS:
        residual = found[2:].sum()
        caveat += " Its people did different segments, so its noise includes how segments differ, and is too high."
    borrowed = np.median([(one.by_person, one.by_segment) for one in lenders], axis=0)
    return Noise(name, sqrt(residual), float(borrowed[0]), float(borrowed[1]), caveat)


def _variances(sides: Sequence[Timings]) -> Floats | None:
    """As `Fit.variances`. None if the times do not vary."""
    from mtloop.studies.analysis.mixed_model import fit  # scipy is slow to import

    people, segments, positions, times = (
        np.concatenate([getattr(side, name) for side in sides])
        for name in ("people", "segments", "positions", "ms_per_word")
    )
    treated = np.repeat(np.arange(len(sides)), [len(side.people) for side in sides])
    kept = _among_commonest(people, treated, _MOST_PEOPLE)
    kept[kept] = _among_commonest(segments[kept], treated[kept], _MOST_SEGMENTS)
    y, fixed = np.log(times[kept]), np.ones((kept.sum(), 1))
    for column in (treated[kept], positions[kept]):
        if _adds_to(fixed, column):
            fixed = np.column_stack([fixed, column - column.mean()])
    if not _adds_to(fixed, y):
        return None
    return fit(y - y.mean(), fixed, people[kept], segments[kept], treated[kept]).variances


def _among_commonest(labels: Labels, treated: Labels, most: int) -> Mask:
    """Which entries have one of the `most` labels with the most times, those under both conditions first."""
    index, counts = np.unique(labels, return_inverse=True, return_counts=True)[1:]
    ours = np.bincount(index, treated)
    return np.isin(index, np.lexsort((-counts, -np.minimum(ours, counts - ours)))[:most])


def _adds_to(columns: Floats, column: Floats | Labels) -> bool:
    return bool(np.linalg.matrix_rank(np.column_stack([columns, column])) > columns.shape[1])
