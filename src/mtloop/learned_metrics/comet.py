"""COMET (Rei et al. 2020), by its own library, in a process of its own."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from mtloop.harness.core.errors import InputError
from mtloop.harness.store.score_cache import Texts
from mtloop.learned_metrics.environment import CometEnvironment, require_platform
from mtloop.learned_metrics.metric import LearnedMetric
from mtloop.systems.adapters.program import Program
from mtloop.systems.model.files import fetch, file_hash

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
_SCORER = Path(__file__).parent / "inside" / "scorer.py"
# Whatever Lightning asks for, torch then runs no code from a checkpoint.
_SAFE_LOADING = {"TORCH_FORCE_WEIGHTS_ONLY_LOAD": "1", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "0"}


class Comet(LearnedMetric):
    name = "comet"
    needs_sources = True

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        revision: str | None = None,
        batch: PositiveInt = 16,
        environment: Path | None = None,
    ) -> None:
        require_platform()
        python = CometEnvironment(environment).python()
        (checkpoint, _), found = fetch(model, ["checkpoints/model.ckpt", "hparams.yaml"], revision)
        version = found.get("revision") or file_hash(checkpoint)[:6] + found["sha256"][:6]
        self.score_signature = f"COMET|model:{model}|weights:{version[:12]}|version:{CometEnvironment.release}"
        self._model = model
        self._program = Program([*python, str(_SCORER), str(checkpoint), str(batch)], None, os.environ | _SAFE_LOADING)
        self.needs_references = self._call("needs_references")

    def compute(self, batch: Sequence[Texts]) -> list[float]:
        return list(self._call("scores", batch))

    def too_long(self, texts: Sequence[str]) -> list[str]:
        return list(self._call("too_long", texts))

    def _call(self, method: str, *arguments: object) -> Any:
        """With no time limit: on a CPU a large model takes minutes for a batch."""
        self._program.send(json.dumps([method, *arguments]).encode() + b"\n")
        line = b""
        while not line.endswith(b"\n"):
            if (more := self._program.receive(1)) is None:
                ending = self._program.ending()
                self._program.stop()
                raise InputError(f"COMET {ending}{self._program.last_words()}: if memory ran out, lower batch=.")
            line += more
        if "error" in (answer := json.loads(line)):
            self._program.stop()
            reason = " ".join(answer["error"].split())[:300].rstrip(".")
            raise InputError(f"COMET cannot use {self._model} ({reason}): give another model=.")
        return answer["result"]
