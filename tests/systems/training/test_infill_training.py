"""Training infill: on a model's mistakes, from another adapter, and with its confidence fitted."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support.tiny import random_model
from support.toy import TINY, options, pairs, written

import mtloop
from mtloop.systems.model.loader import SHIPPED
from mtloop.systems.training.initialization import learn_vocabulary

pytestmark = pytest.mark.slow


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


def test_the_confidence_can_be_fitted_alone(command):
    rows = pairs(12)
    random_model(Path("plain"), "transformer", learn_vocabulary([line for row in rows for line in row], 60))
    train = f"train infill --method confidence --model plain {' '.join(options(written(rows)))} --output"
    assert "Fitted the confidence on 12 examples" in command(f"{train} fitted").out
    assert [path.name for path in Path("fitted").iterdir()] == ["confidence.json"]
    fitted, general = (mtloop.load_system(f"infill:model={name}").provenance for name in ("fitted", "plain"))
    assert {key for key in fitted if fitted[key] != general[key]} == {"confidence"}

    assert "not an empty folder" in command(f"{train} fitted").refusal
    assert "is for infill" in command(f"{train} other".replace("train infill", "train bitiimt")).refusal
    assert "for en-de, not en-fr" in command("translate --system infill:model=fitted --pair en-fr").refusal
    assert "says how its model is run" in command("translate --system infill:model=fitted,chat=false").refusal
    Path("fitted/confidence.json").write_text("{}")
    assert "--method confidence" in command("translate --system infill:model=fitted").refusal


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
