"""Finds and opens a fairseq checkpoint, old or new."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.systems.models.languages import rules_out
from mtloop.systems.models.pickles import read_pickle

_USUAL_NAMES = ("checkpoint_best.pt", "model.pt")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    weights: dict[str, Tensor]
    settings: dict[str, Any]  # flat, as fairseq-train's options are

    def languages(self, pair: Pair) -> tuple[str, str]:
        """As its files name them. fairseq may have inferred them from its data's names, and not stored them."""
        stated = self.settings.get("source_lang"), self.settings.get("target_lang")
        if all(stated):
            return str(stated[0]), str(stated[1])
        for index in self.path.parent.glob("train.*-*.*.idx"):
            source, _, target = index.name.split(".")[1].partition("-")
            return source, target
        return pair.source, pair.target

    def pair(self, wanted: Pair) -> str:
        """`wanted`, unless the checkpoint says that it is for another pair."""
        source, target = self.languages(wanted)
        other = rules_out(source, wanted.source) or rules_out(target, wanted.target)
        return f"{source}-{target}" if other or (target, source) == (wanted.source, wanted.target) else str(wanted)


def find_checkpoint(name: str) -> Path | None:
    """None if `name` means a model of another layout."""
    path = Path(name).expanduser()
    if path.is_file():
        return path.absolute()
    if not path.is_dir() or (path / "config.json").exists():
        return None
    found = [path / usual for usual in _USUAL_NAMES if (path / usual).is_file()][:1] or sorted(path.glob("*.pt"))
    if len(found) > 1:
        raise InputError(f"The folder {name} holds several checkpoints: name one, such as {found[0]}.")
    return found[0].absolute() if found else None


def read_checkpoint(path: Path) -> Checkpoint:
    state = read_pickle(path)
    try:
        if state.get("args"):
            settings = _flat(state["args"])
        else:
            task, model = _flat(state["cfg"]["task"]), _flat(state["cfg"]["model"])
            settings = {"arch": model.get("_name")} | model | task | {"task": task.get("_name")}
        checkpoint = Checkpoint(path, dict(state["model"]), settings)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path} is not a fairseq checkpoint: give one that fairseq-train wrote.") from None
    if (task_name := settings.get("task", "translation")) != "translation":
        raise InputError(f"{path} is for fairseq's task {task_name}: give a checkpoint of the task translation.")
    return checkpoint


def _flat(section: Namespace | Mapping[str, Any]) -> dict[str, Any]:
    """Hydra nests encoder.layers where the command line has encoder_layers."""
    flat = {}
    for key, value in (vars(section) if isinstance(section, Namespace) else section).items():
        flat[key] = value
        if isinstance(value, dict):
            flat |= {f"{key}_{inner}": setting for inner, setting in value.items()}
    return flat
