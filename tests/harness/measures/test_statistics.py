from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.measures.statistics import Figure, Quantile, holm, mean, paired_p, summed


def means(values, first=0):
    return Figure(np.arange(first, first + len(values), dtype=float), np.array(values, float)[:, None], mean)


def test_the_interval_of_a_mean_is_the_textbooks():
    values = np.random.default_rng(1).normal(10, 2, 400)
    margin = 1.96 * values.std() / 20
    assert means(values).interval() == pytest.approx([values.mean() - margin, values.mean() + margin], abs=0.03)


def test_p_is_near_the_exact_permutation_test():
    differences = np.array([3, 1, -2, 4, 2, -1, 5, 0.5, -0.5, 2])
    exact = np.mean([abs(differences @ signs) >= differences.sum() for signs in product([1, -1], repeat=10)])
    assert paired_p(means(differences + 7), means([7] * 10)) == pytest.approx(exact, abs=0.01)


def test_equal_systems_are_seldom_told_apart():
    chance = np.random.default_rng(2)
    alarms = sum(paired_p(means(chance.normal(size=30)), means(chance.normal(size=30))) < 0.05 for _ in range(300))
    assert 5 <= alarms <= 27


def test_only_shared_segments_are_compared():
    assert paired_p(means([1000] * 20 + [1] * 20), means([1] * 20 + [-1000] * 20, first=20)) == 1
    assert paired_p(means([1, 2]), means([1, 2], first=2)) is None


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 3)), min_size=1), st.sampled_from([0.5, 0.95]))
def test_weighted_quantiles_are_numpys(weighted, share):
    values, weights = np.array(weighted, float).T
    table = np.stack([values, np.full(len(values), np.nan)], axis=1)
    assert Quantile(share)(table, weights[None])[0] == pytest.approx(
        np.quantile(values.repeat(weights.astype(int)), share)
    )


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


def test_equal_sums_are_scored_once():
    scored = []

    def share(sums):
        scored.append(sums)
        return sums[0] / sums[1]

    values = summed(share)(np.array([[1.0, 2], [3, 4]]), np.array([[1.0, 1], [2, 0], [1, 1], [0, 2]]))
    assert values == pytest.approx([4 / 6, 2 / 4, 4 / 6, 6 / 8])
    assert len(scored) == 3
    assert not summed(share)(np.ones((2, 2)), np.ones((0, 2))).size
