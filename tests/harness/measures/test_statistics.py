from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.measures.statistics import (
    SHUFFLES,
    Figure,
    Quantile,
    all_pairs_p,
    holm,
    intervals_of,
    mean,
    paired_p,
    ratio,
)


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


def shuffled_one_by_one(ours, theirs):
    """The test by its definition, with the coins that releases have tossed for so few segments."""
    coins = np.random.default_rng(0).integers(2, size=(SHUFFLES, len(ours.table)), dtype=bool)
    both = np.concatenate([ours.table, theirs.table])
    weights = np.hstack([coins, ~coins]).astype(float)
    differences = np.abs(ours.reduce(both, weights) - ours.reduce(both, 1 - weights))
    return (1 + (~(differences < abs(ours.value - theirs.value) - 1e-9)).sum()) / (SHUFFLES + 1)


@pytest.mark.parametrize(("reduce", "width"), [(mean, 1), (ratio, 2), (Quantile(0.5), 2)])
def test_all_pairs_have_the_p_that_each_has_alone(reduce, width):
    chance = np.random.default_rng(1)
    tables = [chance.random((12, width)) * (chance.random((12, 1)) < share) for share in (0.2, 0.3, 0.9, 1)]
    figures = [Figure(np.arange(12.0), table, reduce) for table in [*tables, tables[-1].copy()]]
    found = all_pairs_p(figures)
    assert found.tolist() == [[shuffled_one_by_one(ours, theirs) for theirs in figures] for ours in figures]
    assert found[3, 4] == 1 > found[0, 3]


def test_figures_on_other_segments_are_tested_and_drawn_as_they_are_alone():
    chance = np.random.default_rng(2)
    figures = [means(chance.normal(size=size), first) for size, first in [(20, 0), (20, 5), (9, 3), (1, 40), (20, 0)]]
    alone = [[paired_p(ours, theirs, 3) for theirs in figures] for ours in figures]
    np.testing.assert_array_equal(all_pairs_p(figures, 3), np.array(alone, float))
    assert intervals_of(figures, 3) == [figure.interval(3) for figure in figures]
