"""The statistics of a check, against scipy and plain least squares."""

import numpy as np
import pytest
from scipy import stats

from mtloop.studies.checking.estimates import Design, Jackknife, effects, kendall, spearman_in_samples


@pytest.mark.parametrize("seed", range(5))
def test_effects_are_those_of_least_squares_with_a_column_for_everything(seed):
    chance = np.random.default_rng(seed)
    design = Design(*(chance.integers(count, size=150) for count in (4, 6, 20)))
    responses, chosen = chance.normal(size=(150, 2)), chance.random(150) < 0.8
    columns = np.column_stack([np.eye(labels.max() + 1)[labels] for labels in design])
    fitted = np.linalg.lstsq(columns[chosen], responses[chosen])[0]
    assert effects(responses, design, chosen, 2) == pytest.approx(fitted[:4] - fitted[2])


def test_an_effect_that_may_be_a_persons_or_a_sentences_is_unknown():
    conditions, crossed = np.repeat([0, 1], 4), np.tile([0, 1, 0, 1], 2)
    for design in (Design(conditions, conditions, crossed), Design(conditions, crossed, conditions)):
        assert np.isnan(effects(np.arange(8.0)[:, None], design, np.ones(8, bool), 0)[1])


@pytest.mark.parametrize("seed", range(5))
def test_rank_correlations_are_scipys_with_ties(seed):
    chance = np.random.default_rng(seed)
    ours, theirs = chance.integers(6, size=(30, 2)) / 3, chance.integers(9, size=30) / 7
    samples = chance.random((4, 30)) < 0.7
    expected = [[stats.spearmanr(column[one], theirs[one])[0] for column in ours.T] for one in samples]
    assert spearman_in_samples(ours, theirs, samples) == pytest.approx(np.array(expected))
    assert kendall(np.append(ours[:, 0], np.nan), np.append(theirs, 1)) == pytest.approx(
        stats.kendalltau(ours[:, 0], theirs)[0]
    )
    assert np.isnan([kendall(np.ones(30), theirs), *spearman_in_samples(np.ones(30), theirs, samples)[0]]).all()


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(0).normal(size=15)
    jackknife = Jackknife.of(np.ones(15, bool), np.arange(15), None, 0)
    _, bounds = jackknife.estimate(np.array([values[one].mean() for one in jackknife.samples]))
    assert bounds == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_intervals_cover_a_saving_that_varies_by_person_and_by_sentence():
    chance, covered = np.random.default_rng(0), 0
    people, sentences = np.divmod(np.arange(8 * 12), 12)
    treated = (people + sentences) % 2
    design, jackknife = Design(treated, people, sentences), Jackknife.of(people >= 0, sentences, people, 0)
    for _ in range(2):  # 100 made-up studies at once, as columns
        slopes = -0.3 + chance.normal(0, 0.2, (8, 100))[people] + chance.normal(0, 0.2, (12, 100))[sentences]
        logs = treated[:, None] * slopes + chance.normal(0, 0.2, slopes.shape)
        found = np.array([effects(logs, design, one, 0)[1] for one in jackknife.samples])
        covered += sum(low < -0.3 < high for _, (low, high) in map(jackknife.estimate, found.T))
    assert 186 <= covered < 200
