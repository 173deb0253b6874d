"""Runs in COMET's environment: saves tiny checkpoints on the given encoder, and records COMET's scores with them."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet import load_from_checkpoint
from comet.models import ReferencelessRegression, RegressionMetric


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


expected, checkpoint = {}, Path("checkpoints", "model.ckpt")
for name, kind in {"regression": RegressionMetric, "referenceless": ReferencelessRegression}.items():
    torch.manual_seed(0)
    model = kind(pretrained_model=sys.argv[1], hidden_sizes=[8])
    trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False)
    trainer.strategy.connect(model)
    trainer.save_checkpoint(name / checkpoint)
    Path(name, "hparams.yaml").write_text(yaml.safe_dump(dict(model.hparams)))
    samples = json.loads(Path("samples.json").read_bytes())
    expected[name] = load_from_checkpoint(name / checkpoint).predict(samples, gpus=0, progress_bar=False).scores
Path("expected.json").write_text(json.dumps(expected))

for name, spoil in {
    "pickled": lambda stored: stored.update(trap=Trap()),
    "instantiated": lambda stored: stored["hyper_parameters"].update(_instantiator="builtins.print"),
    "partial": lambda stored: stored["state_dict"].popitem(),
}.items():
    shutil.copytree("regression", name)
    spoil(stored := torch.load(name / checkpoint))
    torch.save(stored, name / checkpoint)
