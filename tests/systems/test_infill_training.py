import json
import math
from pathlib import Path
from random import Random

import numpy as np
import pytest
import statsmodels.api as sm
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support.toy import TINY, options, pairs, written

import mtloop
from mtloop.systems.model.loader import SHIPPED
from mtloop.systems.training.calibration import Outcome, fit
from mtloop.systems.training.templates import half_typed, template_after

sentences = st.lists(st.sampled_from(["der", "Hund", "bellt", "laut", ",", "E-Mail", "犬"]), min_size=1).map(" ".join)


def filled(template, fills):
    coming = iter(fills)
    return "".join(next(coming) if part is None else "" if part.open else part.text for part in template)


@given(sentences, sentences, st.randoms(use_true_random=True))
def test_a_template_of_mistakes_and_its_fills_make_the_reference(draft, reference, chance):
    whole = template_after(draft, reference, chance)
    half = half_typed(reference, *whole, chance)
    for template, fills in (whole, half):
        assert template.matches(reference)
        assert filled(template, fills).replace(" ", "") == reference.replace(" ", "")


def test_its_blanks_are_where_the_draft_was_wrong():
    for seed in range(20):
        template, fills = template_after("Der alte Hund schreit.", "Der junge Hund bellt laut.", Random(seed))
        assert template.to_wire() in (["Der junge Hund", None, "."], ["Der junge Hund bellt", None, "."])
        assert fills[0].endswith(" laut")


def made_up(count, chance_of):
    draw = Random(0)
    points = [(draw.gauss(3, 2), draw.random()) for _ in range(count)]
    return [Outcome({"a": a, "b": b}, draw.random() < chance_of(a, b)) for a, b in points]


def test_with_no_hidden_layer_the_fit_is_logistic_regression():
    outcomes = made_up(2000, lambda a, b: 1 / (1 + math.exp(2 - a + 3 * b)))
    given = sm.add_constant(np.array([list(one.features.values()) for one in outcomes]))
    expected = sm.Logit([one.right for one in outcomes], given).fit(disp=False).predict(given)
    assert fit(outcomes, hidden=0, prior=0).of([one.features for one in outcomes]) == pytest.approx(expected, abs=0.005)


def test_it_finds_chances_that_no_straight_line_gives():
    def truth(a, b):
        return 0.6 * math.exp(-((a - 3) ** 2) / 4)

    points = [{"a": a, "b": 0.5} for a in range(7)]
    assert fit(made_up(20_000, truth)).of(points) == pytest.approx([truth(**one) for one in points], abs=0.06)


def test_it_trains_on_a_models_mistakes_and_then_fits_its_confidence(command):
    files = written(pairs(600))
    mtloop.train("transformer", "plain", updates=60, **files, **TINY)
    settings = {key: TINY[key] for key in ("batch_tokens", "learning_rate", "precision", "holdout")}
    settings |= files | {"method": "full", "model": "plain", "updates": 60}
    manifest = mtloop.train("infill", "unfitted", tuning_segments=0, **settings)
    assert manifest["confidence"] is None
    assert "confidence=raw" in command("translate --system infill:model=unfitted", stdin="red dog").refusal

    assert mtloop.train("infill", "model", **settings)["confidence"]["weights"]["mass"]
    assert Path("model/weights.safetensors").read_bytes() == Path("unfitted/weights.safetensors").read_bytes()
    [row] = mtloop.simulate("infill:model=model", *zip(*pairs(10, seed=1), strict=True)).rows
    assert (row["failed"], row["kept"]) == (0, 1)
    assert row["rounds"] > 0

    damaged = json.loads(Path("model/model.json").read_bytes())
    damaged["confidence"]["output"].pop()
    Path("model/model.json").write_text(json.dumps(damaged))
    assert "damaged" in command("translate --system infill:model=model", stdin="red dog").refusal


def test_from_scratch_it_needs_drafts():
    rows = pairs(60)
    with pytest.raises(mtloop.InputError, match="--draft"):
        mtloop.train("infill", "model", updates=1, **written(rows), **TINY)
    with pytest.raises(mtloop.InputError, match="base_first is for an adapter"):
        mtloop.train("infill", "model", updates=1, base_first=True, **written(rows), **TINY)
    drafted = written([(*row, "rot " + row[1][:6]) for row in rows])
    assert mtloop.train("infill", "model", updates=1, tuning_segments=0, **drafted, **TINY)["training"]["examples"]


def test_an_adapter_goes_on_from_another():
    settings = written(pairs(12)) | {"updates": 1, "learning_rate": 1e-9, "tuning_segments": 0, "mistake_share": 0}
    for name, changes, cause in [("nowhere", {}, "no model"), ("bitiimt-en-de", {"rank": 4}, "rank")]:
        with pytest.raises(mtloop.InputError, match=cause):
            mtloop.train("infill", "model", warm_start=name, **settings, **changes)
    manifest = mtloop.train("infill", "model", warm_start="bitiimt-en-de", base_first=True, **settings)
    assert manifest["first"] == manifest["adapter"]["model"] == "google-t5/t5-small"
    ours, theirs = (load_file(Path(one, "weights.safetensors")) for one in ("model", SHIPPED / "bitiimt-en-de"))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("kind", ["transformer", "bitiimt", "infill"])
def test_the_system_that_a_training_names_can_be_used(command, kind):
    settings = written(pairs(40)) | TINY | {"updates": 1}
    if kind == "infill":
        settings |= {"tuning_segments": 0, "mistake_share": 0}
    trained = command(f"train {kind} --output model", *options(settings))
    assert mtloop.translate(trained.out.split()[-1], "red dog")[0].error is None
