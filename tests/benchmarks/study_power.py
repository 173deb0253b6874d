"""How often the analysis finds an effect in made-up studies.

PYTHONPATH=tests python -m benchmarks.study_power [STUDIES]
"""

import sys

import numpy as np
from support.made_up_times import made_up_study

from mtloop.studies.analysis.effects import effect

if __name__ == "__main__":
    studies, chance = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(2026)
    print("people  slopes' deviation  true %  mean estimate  p < 0.05  interval covers")
    for people, slope, percent in ((8, 0.15, -20), (8, 0.15, 0), (8, 0.3, 0), (8, 0, 0), (4, 0.15, 0)):
        found = [effect(*made_up_study(chance, percent, people, slope=slope)) for _ in range(studies)]
        estimate, significant, covered = np.mean(
            [(one["percent"], one["p"] < 0.05, one["interval"][0] < percent < one["interval"][1]) for one in found], 0
        )
        print(f"{people:6}{slope:19}{percent:8}{estimate:+15.1f}{significant:10.1%}{covered:17.1%}", flush=True)
