"""Loads the checkpoint that its arguments name, and answers each line of JSON with one."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import torch
import yaml
from comet import load_from_checkpoint
from lightning_fabric.utilities.data import AttributeDict

_NAME_CODE = ("_instantiator", "_class_path")  # Lightning imports and calls what these settings name


class Scorer:
    def __init__(self, checkpoint: Path, batch: int) -> None:
        torch.serialization.add_safe_globals([AttributeDict])
        yaml.safe_load((checkpoint.parents[1] / "hparams.yaml").read_bytes())  # COMET's own reader takes more
        stored = torch.load(checkpoint, map_location="cpu", weights_only=True, mmap=True)
        if any(key in stored.get("hyper_parameters", {}) for key in _NAME_CODE):
            raise ValueError("it names code to run, which mtloop never does")
        self.model, self.batch = load_from_checkpoint(checkpoint), batch
        # COMET leaves random numbers in place of these.
        if missing := [name for name, _ in self.model.named_parameters() if name not in stored["state_dict"]]:
            raise ValueError(f"it lacks the weights {missing[0]}")

    def needs_references(self) -> bool:
        """Some models do without, and are better with them."""
        return bool(self.model.requires_references() or "ref" in self.model.hparams.get("input_segments", ()))

    def scores(self, batch: list[list[str]]) -> list[float]:
        keys = ("src", "mt", "ref")[: 2 + self.needs_references()]
        samples = [dict(zip(keys, texts, strict=False)) for texts in batch]
        gpus = int(torch.cuda.is_available())
        return list(self.model.predict(samples, self.batch, gpus=gpus, progress_bar=False, num_workers=0).scores)

    def too_long(self, texts: list[str]) -> list[str]:
        encoder = self.model.encoder
        return [text for text in texts if len(encoder.tokenizer.encode(text)) > encoder.max_positions - 2]


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # COMET prints as it works
    logging.disable(logging.WARNING)
    scorer, answer = None, dict[str, Any]()
    for line in sys.stdin.buffer:
        method, *arguments = json.loads(line)
        try:
            scorer = scorer or Scorer(Path(sys.argv[1]), int(sys.argv[2]))
            answer = {"result": getattr(scorer, method)(*arguments)}
        except Exception as error:
            unsafe = "Weights only load failed" in str(error)  # torch goes on to advise loading it anyway
            answer = {"error": "it is damaged, or names code to run, which mtloop never does" if unsafe else str(error)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
