"""The planner's power, against the share of significant results in subsamples of two real studies.

PYTHONPATH=tests python -m benchmarks.planned_power $MTLOOP_DATA/timed [HALVINGS]

A study's sentences are halved at random. One half is the pilot, and gives the planner its variances. Smaller studies
are drawn from the other half, and tested as a report tests them.

Subsamples of one half overlap, so they agree with each other more than new studies would, and they follow that half's
own luck. So the halving is repeated, and the planner is asked about the whole study's effect. Some overlap remains:
with all six of Toral's people, no subsample differs from another in who took part.

The last column allows for that overlap, and for Toral's conditions being dealt at random where ours are balanced.
It was added after the first run, to explain the largest gaps.
"""

import sys
from pathlib import Path

import numpy as np
from support.subsamples import compare, green, toral

DRAWS = 5  # for each halving and design

if __name__ == "__main__":
    folder, halvings = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 80
    print(
        "study  conditions  effect  people  segments  planned  significant  gap"
        "  single pilots, 10% to 90%  within 10     as drawn"
    )
    for name, study, designs in (
        ("Green", green(folder), [(4, 12), (6, 12), (8, 8), (8, 12), (12, 12)]),
        ("Toral", toral(folder, 2), [(4, 40), (4, 80), (6, 20), (6, 40), (6, 80)]),
        ("Toral", toral(folder, 3), [(6, 60), (6, 120)]),
    ):
        percent, outcomes = compare(study, designs, halvings, DRAWS, seed=2026)
        for (people, segments), (planned, as_drawn, significant) in zip(designs, outcomes, strict=True):
            low, high = np.percentile(planned, [10, 90])
            print(
                f"{name}{len(study.conditions):12}{percent:8.1f}{people:8}{segments:10}{planned.mean():9.1%}"
                f"{significant:13.1%}{100 * (planned.mean() - significant):+5.1f}{low:20.0%} to {high:.0%}"
                f"{np.mean(abs(planned - significant) <= 0.1):11.0%}{as_drawn.mean():13.1%}",
                flush=True,
            )
