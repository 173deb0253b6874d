"""Training a model."""

import os
from pathlib import Path
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.testset import column_roles
from mtloop.systems.training import trainer
from mtloop.systems.training.recipe import make_recipe

_OF_A_CORPUS = ("source", "reference", "draft", "data", "columns", "tokenized", "encoding")


def train(
    kind: str,
    output: str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] | None = None,
    resume: bool = False,
    device: str = "auto",
    **settings: Any,
) -> dict[str, Any]:
    """Train a model that then loads as `KIND:model=OUTPUT`, and return what its model.json holds.

    `settings` are a recipe's keys, and win over `recipe`. One corpus may be given as source, reference and draft.
    """
    if corpus := {key: settings.pop(key) for key in _OF_A_CORPUS if key in settings}:
        settings["corpora"] = [corpus | {"columns": column_roles(corpus.get("columns"))}]
    has_text = "data" in corpus or {"source", "reference"} <= corpus.keys()
    if not (has_text if corpus else recipe or "corpora" in settings):
        raise InputError(
            "Training needs text: give --source and --reference, --data, or only a --recipe that names it."
        )
    checked = make_recipe(None if recipe is None else Path(recipe), settings | {"kind": kind})
    return trainer.train(checked, Path(output), resume, device).model_dump(mode="json")
