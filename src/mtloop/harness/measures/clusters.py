"""Significance clusters, as WMT draws them: a line falls where all systems above it beat all below it."""

from collections.abc import Sequence

import numpy as np

from mtloop.harness.measures.statistics import Figure, all_pairs_p, holm

LEVEL = 0.05


def line_ps(ranked: Sequence[Figure], seed: int = 0) -> list[float]:
    """For the line under each system but the last, which are given best first.

    A line claims every pair across it, so its p is the largest of theirs, and that needs no correction. Holm's is
    over the lines. Over all pairs it would be far stricter than the claim asks, and find nothing past 32 systems.
    """
    pairs = np.nan_to_num(all_pairs_p(ranked, seed), nan=1)
    return holm([float(pairs[:below, below:].max()) for below in range(1, len(ranked))])


def clusters_of(lines: Sequence[float]) -> list[int]:
    """Each system's, from 1, by its `line_ps`."""
    return [int(cluster) for cluster in np.cumsum([1, *(p < LEVEL for p in lines)])]
