from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import mixedlm
from support.made_up_times import made_up_study

from mtloop.harness.measures.statistics import mean
from mtloop.studies.analysis.bootstrap import CrossedFigure, crossed_p
from mtloop.studies.analysis.effects import Timings, effect
from mtloop.studies.analysis.mixed_model import fit


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_the_fit_is_that_of_statsmodels_on_unbalanced_data():
    sides = made_up_study(np.random.default_rng(1), -20, people=6, block_size=5, slope=0.5, segment_slope=0.5)
    frame = pd.concat([pd.DataFrame(vars(side)).assign(treated=1 - index) for index, side in enumerate(sides)])
    frame = frame.assign(y=np.log(frame.ms_per_word), everyone=0).sample(frac=0.85, random_state=0).reset_index()
    terms = {"a": "C(people)", "b": "C(people):C(treated)", "c": "C(segments)", "d": "C(segments):C(treated)"}
    components = {name: f"0 + {term}" for name, term in terms.items()}
    theirs = mixedlm("y ~ treated + positions", frame, groups="everyone", vc_formula=components, re_formula="0").fit()
    fixed = np.column_stack([np.ones(len(frame)), frame.treated, frame.positions])
    ours = fit(frame.y.to_numpy(), fixed, *(frame[name].to_numpy() for name in ("people", "segments", "treated")))
    assert ours.coefficients == pytest.approx(theirs.fe_params.to_numpy(), abs=1e-3)
    assert ours.variances == pytest.approx([*theirs.vcomp, theirs.scale], abs=1e-3)
    assert ours.errors == pytest.approx(theirs.bse_fe.to_numpy(), rel=0.03)


@pytest.mark.slow
def test_a_saving_of_20_percent_is_recovered():
    chance = np.random.default_rng(0)
    found = [effect(*made_up_study(chance, -20)) for _ in range(60)]
    assert np.mean([one["percent"] for one in found]) == pytest.approx(-20, abs=2)
    assert np.mean([one["interval"][0] < -20 < one["interval"][1] for one in found]) > 0.88
    assert np.mean([one["p"] < 0.05 for one in found]) > 0.6


@pytest.mark.slow
def test_about_5_percent_of_studies_of_8_people_find_a_false_effect():
    chance = np.random.default_rng(0)
    assert 0.025 <= np.mean([effect(*made_up_study(chance, 0))["p"] < 0.05 for _ in range(400)]) <= 0.075


def test_too_little_data_is_said_to_be_so():
    chance = np.random.default_rng(0)
    ours, theirs = made_up_study(chance, -20)
    for sides in (
        made_up_study(chance, -20, people=2),
        made_up_study(chance, -20, blocks=2, block_size=2),
        [Timings(*(values[:0] for values in vars(ours).values())), theirs],
        [replace(side, ms_per_word=np.ones(len(side.people))) for side in (ours, theirs)],
    ):
        found = effect(*sides)
        assert (found["percent"], found["interval"], found["note"][:15]) == (None, None, "Too little data")


def test_an_interval_reflects_how_people_differ_however_many_segments_they_do():
    people, segments = np.divmod(np.arange(20 * 200), 200)
    speeds = np.random.default_rng(0).normal(size=20)
    low, high = CrossedFigure(segments, speeds[people, None], mean, people).interval()
    assert high - low == pytest.approx(2 * 1.96 * speeds.std() / 20**0.5, rel=0.1)
    assert CrossedFigure(segments[:200], speeds[people[:200], None], mean, people[:200]).interval() is None


def test_the_test_of_other_figures_is_cautious_and_finds_a_large_difference():
    def p(percent):
        sides = made_up_study(chance, percent)
        return crossed_p(*(CrossedFigure(one.segments, one.ms_per_word[:, None], mean, one.people) for one in sides), 0)

    chance = np.random.default_rng(0)
    assert np.mean([p(0) < 0.05 for _ in range(100)]) <= 0.05
    assert np.mean([p(-60) < 0.05 for _ in range(20)]) > 0.8
