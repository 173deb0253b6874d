"""The model folder that training writes: model.json, weights.safetensors and, for some models, two more files."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.bpe import MosesPieces
from mtloop.systems.model.dictionary import Dictionaries, DictionaryVocabulary, SentencePieces
from mtloop.systems.model.model import Confidence, Domain
from mtloop.systems.model.network import Architecture
from mtloop.systems.model.vocabulary import SentinelVocabulary, Vocabulary

FORMAT = 2
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary.model"  # an adapter has none
TOKEN_COUNTS = "token_counts.json"  # of a model with a domain

Kind = Literal["transformer", "bitiimt", "infill", "ape"]


class Adapter(BaseModel):
    """The pretrained model that the weights are changes to."""

    model: str
    revision: str | None = None
    sha256: str | None = None
    rank: int


class Manifest(BaseModel):
    format: int = FORMAT
    kind: Kind
    pair: str
    prompt: str
    architecture: Architecture
    adapter: Adapter | None = None
    margin: float = 0.0
    max_changes: PositiveInt | None = None
    domain_threshold: FiniteFloat | None = None
    confidence: Confidence | None = None
    first: str | None = None
    training: dict[str, Any] = {}  # for people to read


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(f"The model in {folder} was written by a newer mtloop: upgrade mtloop to use it.")
        return Manifest.model_validate(fields)
    except (OSError, json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged or not mtloop's: copy the model's folder again.") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / MANIFEST, manifest.model_dump_json(indent=2).encode() + b"\n")


def read_domain(folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> Domain | None:
    if manifest.domain_threshold is None:
        return None
    counts = TypeAdapter(tuple[NonNegativeInt, ...]).validate_json((folder / TOKEN_COUNTS).read_bytes())
    if len(counts) != vocabulary.size:
        raise RuntimeError("not this vocabulary's counts")
    return Domain(counts, manifest.domain_threshold)


def write_token_counts(folder: Path, domain: Domain) -> None:
    write_whole(folder / TOKEN_COUNTS, json.dumps(domain.counts, separators=(",", ":")).encode() + b"\n")


def write_whole(path: Path, content: bytes) -> None:
    """Whenever the process dies, `path` holds either all of its old content or all of the new."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_vocabulary(serialized: bytes) -> Vocabulary:
    """The inverse of `Vocabulary.serialized`. No SentencePiece model starts as JSON does."""
    if serialized.startswith(b"{"):
        return vocabulary_of(Dictionaries.model_validate_json(serialized))
    return SentinelVocabulary(serialized)


def vocabulary_of(dictionaries: Dictionaries) -> DictionaryVocabulary:
    if dictionaries.pieces == "sentencepiece":
        return SentencePieces(dictionaries)
    return MosesPieces(dictionaries)
