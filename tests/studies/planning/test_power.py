import numpy as np
import pytest
from scipy import stats
from support.made_up_times import made_up_study
from support.subsamples import compare, green, toral

from mtloop.studies.analysis.effects import Timings, effect
from mtloop.studies.planning.noise import Noise, fitted_noise, public_noise, residual_noise
from mtloop.studies.planning.power import Contrast


@pytest.mark.parametrize("conditions", [2, 3])
def test_where_only_people_vary_it_is_the_power_of_a_paired_t_test(conditions):
    people, deviation = 24, 0.4
    limit = stats.t.isf(0.025 / (conditions - 1), people - 1)
    expected = stats.nct.sf(limit, people - 1, -np.log(0.8) / deviation * people**0.5)
    found = Contrast.balanced(people, 60, conditions).power(-20, Noise("", 1e-4, deviation, 0))
    assert found == pytest.approx(expected, abs=0.005)


def test_with_no_effect_it_is_at_most_the_level_of_the_test():
    contrast = Contrast.balanced(30, 60, 2)
    assert contrast.power(0, Noise("", 0.3, 0.5, 0.5)) == pytest.approx(0.05, abs=0.005)
    assert 0.01 < contrast.power(0, Noise("", 0.3, 0, 0)) < 0.04  # no variance is fitted below zero, which is cautious


@pytest.mark.slow
def test_it_is_the_share_of_made_up_studies_in_which_the_fitted_model_finds_the_effect():
    chance = np.random.default_rng(0)
    found = np.mean([effect(*made_up_study(chance, -25, 6, block_size=5, residual=0.4))["p"] < 0.05 for _ in range(60)])
    planned = Contrast.weakest(6, [5] * 4, 2, seed=0).power(-25, Noise("", 0.4, 0.15, 0.1))
    assert 0.3 < planned < 0.7
    assert found == pytest.approx(planned, abs=0.13)  # two standard errors


def test_more_people_more_segments_and_a_larger_effect_never_lower_it():
    chance = np.random.default_rng(0)
    for _ in range(30):
        conditions, noise = int(chance.integers(2, 6)), Noise("", *chance.uniform((0.2, 0, 0), (0.9, 0.4, 0.4)))
        people, segments = (conditions * int(count) for count in chance.integers((2, 3), (9, 40)))
        power = (contrast := Contrast.balanced(people, segments, conditions)).power(-30, noise)
        assert 0 <= power <= contrast.power(-35, noise) <= 1
        assert power == pytest.approx(contrast.power(100 / 0.7 - 100, noise))
        for larger in ((people + conditions, segments), (people, segments + conditions)):
            assert Contrast.balanced(*larger, conditions).power(-30, noise) >= power - 1e-3


def test_uneven_blocks_cost_power_and_what_the_report_does_not_test_has_none():
    noise = Noise("", 0.5, 0.1, 0.1)
    assert Contrast.weakest(8, [36, 4], 2, 0).power(-20, noise) < Contrast.balanced(8, 40, 2).power(-20, noise) - 0.2
    for design in ((2, 100, 2), (50, 5, 2), (1, 1, 20), (3, 10, 20)):
        assert Contrast.balanced(*design).power(-90, noise) == 0


def test_a_pilot_gives_back_the_noise_that_it_was_made_with():
    ours, baseline = made_up_study(
        np.random.default_rng(0), -20, 70, block_size=25, slope=0.3, segment_slope=0.2, residual=0.5
    )
    found = fitted_noise("", baseline, [ours])
    assert (found.residual, found.by_person, found.by_segment) == pytest.approx((0.5, 0.3, 0.2), rel=0.2)


def test_a_pilot_with_one_time_for_each_segment_and_condition_keeps_its_noise_in_the_residual():
    chance, segments = np.random.default_rng(0), np.arange(200)
    baseline, ours = (
        Timings((segments + shift) % 4, segments, 1.0 * segments, chance.lognormal(8, 0.6, 200)) for shift in (0, 1)
    )
    found = fitted_noise("", baseline, [ours])
    assert (found.residual, found.by_segment) == pytest.approx((0.6, 0.16), rel=0.15)
    assert "public studies" in found.caveat


def test_a_pilot_of_one_condition_gives_its_residual_and_says_what_it_borrows():
    alone = made_up_study(np.random.default_rng(0), 0, 10, slope=0, segment_slope=0, residual=0.5)[0]
    assert fitted_noise("", alone, []) is None
    found = residual_noise("", [alone], public_noise())
    assert (found.residual, "public studies" in found.caveat) == (pytest.approx(0.5, rel=0.15), True)
    unshared = Timings(alone.people, np.arange(len(alone.people)), alone.positions, alone.ms_per_word)
    found = residual_noise("", [unshared], public_noise())
    assert (found.residual, "too high" in found.caveat) == (pytest.approx(np.hypot(0.5, 0.4), rel=0.15), True)


@pytest.mark.data
@pytest.mark.slow
def test_it_is_near_the_share_of_real_subsamples_that_are_significant(data):
    """So few subsamples know a share to about 8 points. tests/benchmarks/planned_power.py draws 400 for each design."""
    for study, design in ((green(data / "timed"), (8, 12)), (toral(data / "timed", 2), (6, 40))):
        _, [(planned, _, significant)] = compare(study, [design], halvings=8, draws=5, seed=0)
        assert planned.mean() == pytest.approx(significant, abs=0.2)
