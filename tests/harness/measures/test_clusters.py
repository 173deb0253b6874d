"""Clusters, on made-up seconds whose truth is known. tests/benchmarks/cluster_errors.py has many more trials."""

import numpy as np
from scipy.stats import ttest_rel

from mtloop.harness.measures.clusters import clusters_of, line_ps
from mtloop.harness.measures.statistics import Figure, mean


def clustered(seconds):
    """The systems from the best, and their clusters."""
    order = np.argsort(seconds.mean(axis=1), kind="stable")
    figures = [Figure(np.arange(seconds.shape[1], dtype=float), seconds[at][:, None], mean) for at in order]
    return order, np.array(clusters_of(line_ps(figures)))


def made_up(seed, slowdowns, segments=40):
    """Long segments are slow with every system, and noisier."""
    chance = np.random.default_rng(seed)
    noise = chance.lognormal(0, 0.1, (len(slowdowns), segments))
    return np.outer(slowdowns, chance.lognormal(3, 0.5, segments)) * noise


def test_equally_good_systems_are_seldom_split():
    assert sum(clustered(made_up(seed, np.ones(20), 24))[1].max() > 1 for seed in range(20)) <= 1


def test_real_differences_are_found_among_forty_systems():
    order, clusters = clustered(made_up(0, np.repeat([1, 1.3, 1.7, 2.2], 10)))
    assert list(clusters) == list(order // 10 + 1)


def test_a_copy_shares_its_cluster_and_a_system_beats_all_in_later_ones():
    for seed in range(5):
        seconds = made_up(seed, np.random.default_rng(seed).uniform(1, 2, 8))
        seconds = np.vstack([seconds, seconds[3]])
        order, clusters = clustered(seconds)
        of = dict(zip(order, clusters, strict=True))
        assert of[3] == of[8]
        pairs = [(ours, theirs) for ours in of for theirs in of if of[ours] < of[theirs]]
        assert pairs
        assert all(ttest_rel(seconds[a], seconds[b], alternative="less").pvalue < 0.025 for a, b in pairs)


def test_an_erratic_system_further_down_keeps_a_line_from_being_drawn():
    steady = np.full(30, 10.0)
    erratic = steady + 2 + np.resize([-9, 9], 30)
    assert list(clustered(np.array([steady, steady + 1]))[1]) == [1, 2]
    assert list(clustered(np.array([steady, steady + 1, erratic]))[1]) == [1, 1, 1]
