"""Intervals for figures that depend on who was drawn as well as on what they translated."""

import numpy as np

from mtloop.harness.measures.measure import Table
from mtloop.harness.statistics import RESAMPLES, Reduction
from mtloop.studies.results.mixed_model import Labels

_AT_ONCE = 100  # bounds memory


def crossed_interval(
    table: Table, reduce: Reduction, people: Labels, segments: Labels, seed: int
) -> list[float] | None:
    """The pigeonhole bootstrap's 95% interval (Owen 2007): people and segments are drawn independently."""
    factors = [np.unique(labels, return_inverse=True) for labels in (people, segments)]
    if any(len(levels) < 2 for levels, _ in factors):
        return None
    chance = np.random.default_rng(seed)
    values = []
    for _ in range(RESAMPLES // _AT_ONCE):
        weights = np.ones((_AT_ONCE, len(table)))
        for levels, index in factors:
            weights *= chance.multinomial(len(levels), np.full(len(levels), 1 / len(levels)), _AT_ONCE)[:, index]
        values.append(reduce(table, weights[weights.any(axis=1)]))
    return [float(bound) for bound in np.nanpercentile(np.concatenate(values), [2.5, 97.5])]
