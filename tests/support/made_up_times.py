"""Made-up studies, whose true effect is known."""

import numpy as np

from mtloop.studies.analysis.effects import Timings
from mtloop.studies.design.assignment import assigned


def made_up_study(chance, percent, people=8, blocks=4, block_size=10, slope=0.15, segment_slope=0.1, residual=0.3):
    """The treated condition's timings, and the baseline's. People speed up as they go, and each has an own effect.

    The default `residual` is lower than any real study's, so that a test needs few studies.
    """
    segments = blocks * block_size
    speed, own_effect = chance.normal(0, 0.4, people), chance.normal(0, slope, people)
    difficulty, suitability = chance.normal(0, 0.4, segments), chance.normal(0, segment_slope, segments)
    rows = [
        (person, block * block_size + offset, turn * block_size + offset + 1, treated)
        for person in range(people)
        for turn, (block, treated) in enumerate(assigned(person, 2, blocks, seed=0))
        for offset in range(block_size)
    ]
    person, segment, position, treated = np.array(rows).T
    change = np.log1p(percent / 100) + own_effect[person] + suitability[segment]
    log_time = 8 + speed[person] + difficulty[segment] - 0.005 * position + (treated - 0.5) * change
    times = np.exp(log_time + chance.normal(0, residual, len(rows)))
    return [
        Timings(person[side], segment[side], 1.0 * position[side], times[side]) for side in (treated == 1, treated == 0)
    ]
