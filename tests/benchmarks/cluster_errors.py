"""How often clusters part systems that are equally good, and how often they find real steps.

    python tests/benchmarks/cluster_errors.py [TRIALS]

Seconds are made up: a segment's length, times the system's true pace, times noise of 30%.
"""

import sys

import numpy as np

from mtloop.harness.measures.clusters import clusters_of, line_ps
from mtloop.harness.measures.statistics import Figure, mean

SEGMENTS = 200
PACES = {
    "2 equal systems": np.ones(2),
    "20 equal systems": np.ones(20),
    "10 equal pairs, 20% apart": np.repeat(1.2 ** np.arange(10), 2),
    "40 systems in 4 groups, 20% apart": np.repeat(1.2 ** np.arange(4), 10),
    "40 systems in 4 groups, 30% apart": np.repeat(1.3 ** np.arange(4), 10),
}


def trial(paces: np.ndarray, seed: int) -> tuple[bool, int]:
    """Whether two equal systems were parted, and how many true steps have a line."""
    chance = np.random.default_rng(seed)
    seconds = np.outer(paces, chance.lognormal(3, 0.5, SEGMENTS)) * chance.lognormal(0, 0.3, (len(paces), SEGMENTS))
    order = np.argsort(seconds.mean(axis=1))
    figures = [Figure(np.arange(SEGMENTS, dtype=float), seconds[at][:, None], mean) for at in order]
    lines = np.flatnonzero(np.diff(clusters_of(line_ps(figures, seed)))) + 1
    true = sum(paces[order[:below]].max() < paces[order[below:]].min() for below in lines)
    return true < len(lines), true


def main(trials: int) -> None:
    for name, paces in PACES.items():
        parted, found = np.mean([trial(paces, seed) for seed in range(trials)], axis=0)
        print(
            f"{name}: a false line in {parted:.1%} of {trials} trials; {found:.2f} of {len(set(paces)) - 1} true lines"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
