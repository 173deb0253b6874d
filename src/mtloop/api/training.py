"""Training a model."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import EllipsisType
from typing import Any, Literal

from mtloop.api.keywords import checked_keywords
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.testset import Columns, column_roles
from mtloop.systems.training import trainer
from mtloop.systems.training.confidence import fit_alone
from mtloop.systems.training.recipe import Corpus, Recipe, make_recipe, refusal

# A keyword that was left out is None, but for these two, where None is a value.
_LEFT_OUT = {"warm_start": ..., "valid": ...}


@checked_keywords(lambda name: refusal(None, f"an unknown key {name}"))
def train(
    kind: str,
    output: str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] | None = None,
    resume: bool = False,
    device: str = "auto",
    # One corpus
    source: str | os.PathLike[str] | None = None,
    reference: str | os.PathLike[str] | None = None,
    draft: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    columns: Columns | None = None,
    tokenized: bool | None = None,
    encoding: str | None = None,
    # Model and data
    pair: str | None = None,
    method: Literal["adapter", "full", "scratch", "confidence"] | None = None,
    model: str | None = None,
    target_code: str | None = None,
    rank: int | None = None,
    warm_start: str | EllipsisType | None = ...,
    seed: int | None = None,
    corpora: Sequence[Mapping[str, Any]] | None = None,
    valid: Mapping[str, Any] | EllipsisType | None = ...,
    holdout: int | None = None,
    max_tokens: int | None = None,
    # Optimization
    updates: int | None = None,
    batch_tokens: int | None = None,
    batches_per_update: int | None = None,
    learning_rate: float | None = None,
    schedule: Literal["linear", "inverse-sqrt"] | None = None,
    warmup: int | None = None,
    label_smoothing: float | None = None,
    dropout: float | None = None,
    clip_norm: float | None = None,
    precision: Literal["auto", "fp32", "bf16"] | None = None,
    validate_every: int | None = None,
    # For bitiimt and infill
    examples: Literal["raw", "synthetic", "augmented"] | None = None,
    plain_share: float | None = None,
    templates: Literal["keep", "blank", "mix"] | None = None,
    stretches: int | None = None,
    fixed_stretches: bool | None = None,
    # For infill
    mistake_share: float | None = None,
    half_typed_share: float | None = None,
    tuning_segments: int | None = None,
    fast_tuning: bool | None = None,
    base_first: bool | None = None,
    adapter: bool | None = None,
    source_code: str | None = None,
    prompt: str | None = None,
    chat: bool | None = None,
    # For ape
    shared_encoder: bool | None = None,
    tied_embeddings: bool | None = None,
    tune_margin: bool | None = None,
    tune_max_changes: bool | None = None,
    domain_share: float | None = None,
    # From scratch
    vocabulary: int | None = None,
    width: int | None = None,
    feed_forward: int | None = None,
    heads: int | None = None,
    layers: int | None = None,
) -> dict[str, Any]:
    """Train a model that then loads as `KIND:model=OUTPUT`, and return what its model.json or confidence.json holds.

        mtloop.train("bitiimt", "my-model", source="train.en", reference="train.de", updates=500)

    The keywords from `pair` on are the keys of a recipe. One that you leave out comes from `recipe`, or else has the
    default that docs/reference/training.md lists. A number or a truth value may be given as text.

    Args:
        kind: `transformer`, `bitiimt`, `infill` or `ape`.
        output: The folder that the model is written to.
        recipe: A TOML file of settings. Keywords win over it.
        resume: Go on from the last checkpoint in `output`.
        device: `auto`, or a device of torch such as `cpu` or `cuda`.
        source, reference, draft: Line-aligned files of training text. `ape` needs the draft.
        data, columns: In their place, one file or a named set, and the column for each role.
        tokenized, encoding: Whether that text is Moses-tokenized, and how it is encoded.
        pair: The languages, such as `en-de`.
        method: Train a small `adapter` on `model`, the `full` model, a new one from `scratch`, or `infill`'s
            `confidence` alone.
        model: The pretrained model or trained folder to start from.
        target_code: The tag of a Marian model with several target languages, such as `pob`.
        rank: The rank of an adapter.
        warm_start: An adapter of that rank to go on from. None sets aside the one in `recipe`.
        seed: Of every random draw.
        corpora: Several corpora, each a mapping with the keys from `source` to `encoding`, and `repeat`.
        valid: A corpus for validation. None sets aside the one in `recipe`.
        holdout: Without `valid`, how many lines at the end of the first corpus serve for validation.
        max_tokens: Longer examples are left out.
        updates: How long to train.
        batch_tokens, batches_per_update: The size of a batch, padding included, and how many make an update.
        learning_rate, schedule, warmup: The peak rate, how it falls, and the updates that it takes to rise.
        label_smoothing, dropout, clip_norm: Regularization. 0 turns each off.
        precision: `auto` takes mixed bf16 where the hardware has it.
        validate_every: In updates. The weights with the best validation loss are kept.
        examples, plain_share: Learn from plain pairs (`raw`), templates (`synthetic`) or both, with this share plain.
        templates: Whether a template keeps its sampled stretches, blanks them, or does either by chance.
        stretches, fixed_stretches: The most stretches in a template, and whether it always has that many.
        mistake_share: The share of templates whose blanks are a model's own mistakes.
        half_typed_share: The share of templates with a word cut short before a blank.
        tuning_segments, fast_tuning: How many validation lines fit the confidence, and whether in the fast setting.
        base_first: Leave plain translation to the model that the adapter is trained on.
        adapter, source_code, prompt, chat: With the method `confidence`, these options of `infill`.
        shared_encoder, tied_embeddings: Whether source and draft share one encoder, and all sides one embedding.
        tune_margin: After training, choose the margin that saves the most edits on the validation text.
        tune_max_changes: With the margin, choose the most words that a correction may change.
        domain_share: Below 1, correct only sources as like the first corpus as this share of the validation text.
        vocabulary, width, feed_forward, heads, layers: The size of a model from scratch.
    """
    given = {name: value for name, value in locals().items() if value is not _LEFT_OUT.get(name)}
    settings = {name: value for name, value in given.items() if name in Recipe.model_fields} | {"kind": kind}
    if corpus := {name: value for name, value in given.items() if name in Corpus.model_fields}:
        settings["corpora"] = [corpus | {"columns": column_roles(columns)}]
    has_text = "data" in corpus or {"source", "reference"} <= corpus.keys()
    if not (has_text if corpus else recipe or "corpora" in settings):
        raise InputError(
            "Training needs text: give --source and --reference, --data, or only a --recipe that names it."
        )
    checked = make_recipe(None if recipe is None else Path(recipe), settings)
    if checked.method == "confidence":
        return fit_alone(checked, Path(output), device).model_dump(mode="json")
    return trainer.train(checked, Path(output), resume, device).model_dump(mode="json")
