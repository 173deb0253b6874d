"""The command that trains a model."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_json, print_notes, say
from mtloop.harness.core.errors import InputError


def train(
    kind: Annotated[Literal["transformer", "bitiimt", "infill", "ape"], Argument(help="The kind of model.")],
    output: Annotated[Path, Option("--output", "--out", metavar="FOLDER", help="Where the model is written.")],
    recipe: Annotated[Path | None, Option(metavar="FILE", help="Settings as TOML; options win over it.")] = None,
    source: Annotated[Path | None, Option(metavar="FILE", help="Source sentences, one a line.")] = None,
    reference: Annotated[Path | None, Option(metavar="FILE", help="Their translations or post-edits.")] = None,
    draft: options.MaybeDraft = None,
    data: options.Data = None,
    columns: options.Columns = None,
    tokenized: options.Tokenized = False,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of those files; by default UTF-8.")] = None,
    pair: Annotated[str | None, Option(metavar="XX-YY", help="By default en-de.")] = None,
    method: Annotated[
        Literal["adapter", "full", "scratch", "confidence"] | None, Option(help="By default adapter.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The pretrained model or folder to start from.")] = None,
    updates: Annotated[int | None, Option(metavar="N", help="How long to train.")] = None,
    templates: Annotated[
        Literal["keep", "blank", "mix"] | None, Option(help="What bitiimt does with its sampled stretches.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of every random draw.")] = None,
    others: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any key of a recipe.")] = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    json: options.Json = False,
) -> None:
    """Train an adapter or a whole model, or fit infill's confidence.

    docs/reference/training.md lists every setting.
    """
    given = {name: value for name, value in locals().items() if value is not None and value is not False}
    settings = {name: value for name, value in given.items() if name not in ("others", "json")}
    settings.update(map(_key_and_value, others or []))
    try:
        manifest = mtloop.train(**settings)
    except KeyboardInterrupt:
        say("Interrupted. Repeat the command with --resume to go on from the last checkpoint.")
        raise
    if os.environ.get("RANK", "0") != "0":  # under torchrun, one process speaks for all
        return
    trained = manifest["training"]
    unfitted = ",confidence=raw" if kind == "infill" and not manifest["confidence"] else ""
    row = {"system": f"{kind}:model={output}{unfitted}", "margin": manifest.get("margin", 0.0)}
    row |= {key: trained.get(key) for key in ("update", "examples", "seconds", "best_update", "best_loss")}
    if json:
        print_json({"run": None, "settings": trained["recipe"], "rows": [row]})
        return
    done = f"{row['examples']:,} examples in {row['seconds'] / 60:.1f} minutes"
    print_notes(
        f"Fitted the confidence on {done}."
        if row["update"] is None
        else f"Trained on {done}. Kept update {row['best_update']}, with validation loss {row['best_loss']:.4f}.",
        f"Use it with --system {row['system']}",
    )


def _key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    key = key.strip().replace("-", "_")
    if not equals or key in ("kind", "output", "recipe", "resume"):
        raise InputError(f"Cannot read --set {setting}: write a recipe's key and its value, such as rank=8.")
    return key, value.strip()
