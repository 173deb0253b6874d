"""The steps before and after the updates, when a training runs on a GPU."""

from pathlib import Path

import pytest
import torch
from support.toy import TINY, pairs, written

import mtloop
from mtloop.systems.training import processes
from mtloop.systems.training.confidence import calibrate
from mtloop.systems.training.recipe import make_recipe

ADAPTER = {"warm_start": "bitiimt-en-de", "updates": 1}


@pytest.mark.slow
@pytest.mark.cuda
@pytest.mark.parametrize("fast_tuning", [False, True])
def test_the_confidence_is_fitted_in_either_setting(fast_tuning):
    manifest = mtloop.train("infill", "model", device="cuda", fast_tuning=fast_tuning, **written(pairs(80)), **ADAPTER)
    assert manifest["training"]["hardware"] == torch.cuda.get_device_name()
    assert manifest["confidence"]
    assert mtloop.translate("infill:model=model", "The dog is old.", device="cpu")[0].error is None


@pytest.mark.slow
def test_fast_tuning_is_done_on_the_processor_whatever_trained_the_model():
    files = written(pairs(12))
    mtloop.train("infill", "model", device="cpu", tuning_segments=0, mistake_share=0, **files, **ADAPTER)
    recipe = make_recipe(None, {"kind": "infill", "corpora": [files], "fast_tuning": True})
    assert calibrate(Path("model"), recipe, [("The old dog barks.", "Der betagte, graue Hund bellt.")], "cuda")


@pytest.mark.parametrize(("gpus", "rank"), [(1, 0), (1, 1), (4, 0), (4, 4)])
def test_each_process_refuses_when_there_are_fewer_gpus(monkeypatch, gpus, rank):
    monkeypatch.setattr(processes, "choose_device", torch.device)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    for name, value in {"WORLD_SIZE": gpus + 1, "LOCAL_WORLD_SIZE": gpus + 1, "RANK": rank, "LOCAL_RANK": rank}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(mtloop.InputError, match=f"--nproc-per-node {gpus},"):
        mtloop.train("transformer", "model", device="cuda", batches_per_update=gpus + 1, **written(pairs(60)), **TINY)
