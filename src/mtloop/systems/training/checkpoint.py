"""All that an interrupted training needs to go on exactly as it would have, in one file without code."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.folder import FORMAT, write_whole
from mtloop.systems.training.examples import Position
from mtloop.systems.training.learner import Learner

CHECKPOINT = "checkpoint.safetensors"


class Progress(BaseModel):
    format: int = FORMAT
    recipe: dict[str, Any]
    data_sha256: str
    update: int = 0
    position: Position = Position()
    examples: int = 0
    seconds: float = 0.0
    best_update: int = 0
    best_loss: float | None = None


def write_checkpoint(folder: Path, learner: Learner, progress: Progress) -> None:
    tensors: dict[str, Tensor] = {}
    for name, parameter in learner.parameters.items():
        state = {"weight": parameter} | learner.optimizer.state.get(parameter, {})
        tensors |= {f"{name}/{key}": tensor.detach().cpu() for key, tensor in state.items()}
    write_whole(folder / CHECKPOINT, save(tensors, {"progress": progress.model_dump_json()}))


def read_progress(folder: Path) -> Progress:
    try:
        with safe_open(folder / CHECKPOINT, "pt") as file:
            progress = Progress.model_validate_json((file.metadata() or {})["progress"])
    except (OSError, SafetensorError, ValidationError, KeyError):
        raise InputError(f"{folder / CHECKPOINT} is damaged: restore it, or train into a new folder.") from None
    if progress.format > FORMAT:
        raise InputError(f"{folder / CHECKPOINT} was written by a newer mtloop: upgrade mtloop to resume it.")
    return progress


def restore(folder: Path, learner: Learner) -> None:
    tensors = load_file(folder / CHECKPOINT)
    state = {}
    for index, (name, parameter) in enumerate(learner.parameters.items()):
        parameter.data.copy_(tensors[f"{name}/weight"])
        if f"{name}/step" in tensors:
            state[index] = {key: tensors[f"{name}/{key}"].clone() for key in ("step", "exp_avg", "exp_avg_sq")}
    learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": state})
