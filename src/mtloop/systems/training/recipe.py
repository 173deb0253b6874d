"""Every setting of a training, as a TOML file or as options."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from mtloop.harness.core.errors import InputError, explain
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.config import read_toml
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.folder import Kind

_FILES = ("source", "reference", "draft", "data")
_AS_TRAINED = None, None, None, True
# From scratch, these are the settings of Xiao et al. 2022, section 4.1.2.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "adapter": {},
    "full": {"learning_rate": 3e-4, "dropout": 0.1, "label_smoothing": 0.1},
    "scratch": {
        "updates": 400_000,
        "batch_tokens": 4096,
        "learning_rate": 7e-4,
        "schedule": "inverse-sqrt",
        "warmup": 10_000,
        "dropout": 0.1,
        "label_smoothing": 0.1,
        "validate_every": 5000,
    },
}


class Corpus(BaseModel):
    """Line-aligned files, or one that `--data` would read."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: Path | None = None
    reference: Path | None = None
    draft: Path | None = None
    data: Path | None = None  # or a set's name
    columns: dict[str, str | int] = Field(default_factory=dict)
    tokenized: bool = False
    encoding: str = "utf-8"
    repeat: int = Field(1, ge=1, le=1000)  # oversampling

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.paths if self.data else (self.columns or not (self.source and self.reference)):
            raise ValueError("it takes source and reference, or else data and its columns")
        return self

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.source, self.reference, self.draft) if path]

    @property
    def name(self) -> str:
        return str(self.data or self.reference)


class Recipe(BaseModel):
    """docs/reference/training.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Kind
    pair: str = "en-de"
    method: Literal["adapter", "full", "scratch", "confidence"] = "adapter"
    model: str = DEFAULT_MODEL
    target_code: str | None = None
    rank: int = Field(16, ge=1, le=1024)
    warm_start: str | None = None
    seed: int = 0

    corpora: list[Corpus] = Field(min_length=1)
    valid: Corpus | None = None
    holdout: int = Field(200, ge=1, le=20_000)
    max_tokens: int = Field(256, ge=8)

    updates: int = Field(1000, ge=1)
    batch_tokens: int = Field(1024, ge=8)
    batches_per_update: int = Field(1, ge=1)
    learning_rate: float = Field(3e-3, gt=0)
    schedule: Literal["linear", "inverse-sqrt"] = "linear"
    warmup: int = Field(30, ge=0)
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    dropout: float = Field(0.0, ge=0, lt=1)
    clip_norm: float = Field(1.0, ge=0)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    validate_every: int = Field(250, ge=1)

    examples: Literal["raw", "synthetic", "augmented"] = "augmented"
    plain_share: float = Field(1 / 6, gt=0, lt=1)
    templates: Literal["keep", "blank", "mix"] = "mix"
    stretches: int = Field(5, ge=1, le=50)
    fixed_stretches: bool = False

    mistake_share: float = Field(0.6, ge=0, le=1)
    half_typed_share: float = Field(0.15, ge=0, le=1)
    tuning_segments: int = Field(600, ge=0, le=20_000)
    fast_tuning: bool = False
    base_first: bool = False
    adapter: bool | None = None  # these four are options of the system whose confidence alone is fitted
    source_code: str | None = None
    prompt: str | None = None
    chat: bool = True

    shared_encoder: bool = True
    tied_embeddings: bool = True
    tune_margin: bool = True
    tune_max_changes: bool = False
    domain_share: float = Field(1, gt=0, le=1)

    vocabulary: int = Field(32_000, ge=8)
    width: int = Field(512, ge=2, multiple_of=2)
    feed_forward: int = Field(2048, ge=1)
    heads: int = Field(8, ge=1)
    layers: int = Field(6, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_method(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _DEFAULTS.get(str(given.get("method")), {}) | given

    @field_validator("pair")
    @classmethod
    def _canonical_pair(cls, pair: str) -> str:
        return str(Pair.parse(pair))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for corpus in [*self.corpora, *([self.valid] if self.valid else [])]:
            if self.kind == "ape" and not (corpus.draft or corpus.data):
                raise ValueError(f"ape learns from triplets, and {corpus.source} comes without a draft")
        if self.warm_start and self.method != "adapter":
            raise ValueError("warm_start is for an adapter, and a whole model goes on from model")
        if self.target_code and self.method == "scratch":
            raise ValueError("target_code is for a Marian model, and training from scratch uses none")
        if self.base_first and (self.kind, self.method) != ("infill", "adapter"):
            raise ValueError("base_first is for an adapter of infill")
        if self.method == "confidence" and not (self.kind == "infill" and self.tuning_segments and not self.valid):
            raise ValueError("the method confidence is for infill, with tuning_segments above 0 and no valid")
        if self.method != "confidence" and (self.adapter, self.source_code, self.prompt, self.chat) != _AS_TRAINED:
            raise ValueError("adapter, source_code, prompt and chat are for the method confidence")
        if self.tune_max_changes and not self.tune_margin:
            raise ValueError("tune_max_changes needs tune_margin, as the two are chosen together")
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self

    def rate_at(self, update: int) -> float:
        """The learning rate of an update, counted from 1."""
        if update <= self.warmup:
            return self.learning_rate * update / self.warmup
        if self.schedule == "inverse-sqrt":
            return float(self.learning_rate * (max(self.warmup, 1) / update) ** 0.5)
        return self.learning_rate * (self.updates - update + 1) / (self.updates - self.warmup)

    def public(self) -> dict[str, Any]:
        """The settings without the folders of its files, which mean nothing on another machine."""
        settings = self.model_dump(mode="json")
        settings["warm_start"] = self.warm_start and Path(self.warm_start).name
        if not self.target_code:
            del settings["target_code"]
        for corpus in [*settings["corpora"], *([settings["valid"]] if self.valid else [])]:
            corpus.update({side: Path(corpus[side]).name for side in _FILES if corpus[side]})
            if not corpus["data"]:  # as in the checkpoints of earlier releases, which --resume compares with
                del corpus["data"], corpus["columns"]
        return settings


def make_recipe(file: Path | None, options: Mapping[str, Any]) -> Recipe:
    """The recipe in `file`, if any, with `options` in place of its keys."""
    written = _read(file) if file else {}
    if written.get("kind", options["kind"]) != options["kind"]:
        raise InputError(f"{file} is a recipe for {written['kind']}, not {options['kind']}: name the right kind.")
    try:
        return Recipe.model_validate(written | dict(options))
    except ValidationError as error:
        raise refusal(file, explain(error)) from None


def refusal(file: Path | None, fault: str) -> InputError:
    return InputError(f"{file or 'The training'} has {fault}: see docs/reference/training.md.")


def _read(file: Path) -> dict[str, Any]:
    written = read_toml(file, "recipe")
    corpora = written.get("corpora")
    for corpus in [*(corpora if isinstance(corpora, list) else []), written.get("valid")]:
        for side in _FILES:
            if isinstance(corpus, dict) and isinstance(corpus.get(side), str):
                path = file.parent / Path(os.path.expandvars(corpus[side])).expanduser()
                corpus[side] = path if side != "data" or path.exists() else corpus[side]
    return written
