"""How often the analysis finds an effect in made-up studies with the noise of real ones, and what the planner says.

PYTHONPATH=tests python -m benchmarks.study_power [STUDIES]
"""

import sys

import numpy as np
from support.made_up_times import made_up_study

from mtloop.studies.analysis.effects import effect
from mtloop.studies.planning.noise import public_noise
from mtloop.studies.planning.power import Contrast

if __name__ == "__main__":
    studies, chance = int(sys.argv[1]) if sys.argv[1:] else 200, np.random.default_rng(2026)
    noises = sorted(public_noise(), key=lambda noise: noise.residual)
    cases = [*((noise, 8, -20) for noise in noises), (noises[0], 8, 0), (noises[-1], 8, 0), (noises[0], 4, 0)]
    print(f"{'noise of':20}people  true %  mean estimate  p < 0.05  planned  interval covers")
    for noise, people, percent in cases:
        spreads = {"slope": noise.by_person, "segment_slope": noise.by_segment, "residual": noise.residual}
        found = [effect(*made_up_study(chance, percent, people, **spreads)) for _ in range(studies)]
        estimate, significant, covered = np.mean(
            [(one["percent"], one["p"] < 0.05, one["interval"][0] < percent < one["interval"][1]) for one in found], 0
        )
        planned = Contrast.weakest(people, [10] * 4, 2, seed=0).power(percent, noise)
        print(
            f"{noise.name:20}{people:6}{percent:8}{estimate:+15.1f}{significant:10.1%}{planned:9.1%}{covered:17.1%}",
            flush=True,
        )
