"""The model of imported times against statsmodels, and what it says of each kind of design."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import mixedlm
from support.made_up_imports import DESIGNS, made_up_import

from mtloop.studies.analysis.joint_effects import JointEffects


def joint(design, seed=0, **keys):
    return JointEffects(made_up_import(np.random.default_rng(seed), DESIGNS.get(design, design), -20, **keys), 0)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_the_fit_is_that_of_statsmodels_on_unbalanced_data():
    chance = np.random.default_rng(3)
    times = made_up_import(chance, DESIGNS["rotated"], -20, length=3)
    own_effects = np.exp(chance.normal(0, 0.4, (18, 3))[times.segments, times.conditions])
    times = replace(times, ms=times.ms * own_effects).among(chance.random(len(times.ms)) < 0.85)
    columns = {key: getattr(times, key) for key in ("ms", "words", "conditions", "people", "segments", "documents")}
    terms = {"document": "C(documents)", "person": "C(people)", "segment": "C(segments)"}
    terms["segment_condition"] = "C(segments):C(conditions)"
    theirs = mixedlm(
        "np.log(ms) ~ C(conditions) + np.log(words)",
        pd.DataFrame(columns).assign(everyone=0),
        groups="everyone",
        vc_formula={name: f"0 + {term}" for name, term in terms.items()},
        re_formula="0",
    ).fit()
    ours = JointEffects(times, 0).fit
    assert [ours.difference(one, 0) for one in (1, 2)] == pytest.approx(theirs.fe_params.to_numpy()[1:3], abs=1e-3)
    assert [ours.model_error(one, 0) for one in (1, 2)] == pytest.approx(theirs.bse_fe.to_numpy()[1:3], rel=0.03)
    assert ours.variances == pytest.approx(
        dict(zip([*terms, "error"], [*theirs.vcomp, theirs.scale], strict=True)), abs=3e-3
    )


def test_the_interval_grows_when_a_condition_suits_some_people_more():
    alike, unlike = (joint("rotated", slope=slope, length=20).effect(1)["interval"] for slope in (0, 0.5))
    assert unlike[1] - unlike[0] > 2 * (alike[1] - alike[0])


@pytest.mark.parametrize(
    ("design", "keys", "confounds", "has_estimate", "said"),
    [
        ("rotated", {}, [], True, None),
        ("own documents", {}, ["documents"], True, "other documents"),
        ("own people", {}, ["people"], True, "other people"),
        ("own documents", {"documents": 3}, ["documents"], False, "all the document's"),
        ("own people", {"people": 3}, ["people"], False, "all the person's"),
        ("own documents", {"people": 1}, ["documents"], True, "only for them"),
        (lambda person, document: person % 3 if person == document else None, {}, ["people", "documents"], True, "and"),
        # Nobody has both 0 and 1, and no sentence has, but each shares people and sentences with 2.
        (lambda person, document: (2, document % 2)[person % 2 == document % 2], {}, [], True, None),
        ("rotated", {"documents": 1, "length": 5}, ["people", "sentences"], False, "Too little data"),
    ],
)
def test_what_a_design_confounds_is_said(design, keys, confounds, has_estimate, said):
    effects = joint(design, **keys)
    found = effects.effect(1)
    assert (effects.confounded_with(1), found["percent"] is not None) == (confounds, has_estimate)
    assert said in found["note"] if said else found["note"] is None


def test_one_sentence_in_two_documents_does_not_link_them():
    times = joint("own documents", documents=3).times
    stray = times.segments == 10
    times = replace(times, segments=np.where(stray, 0, times.segments), documents=np.where(stray, 1, times.documents))
    assert (JointEffects(times, 0).confounded_with(1), JointEffects(times, 0).effect(1)["p"]) == (["documents"], None)


def test_times_that_do_not_vary_give_no_effect():
    times = joint("rotated").times
    assert "do not vary" in JointEffects(replace(times, ms=np.full(len(times.ms), 5000.0)), 0).effect(1)["note"]
