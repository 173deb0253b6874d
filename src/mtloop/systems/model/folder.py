"""The model folder that training writes: model.json, weights.safetensors and, from scratch, vocabulary.model."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.bpe import MosesPieces
from mtloop.systems.model.dictionary import Dictionaries, DictionaryVocabulary, SentencePieces
from mtloop.systems.model.model import Confidence
from mtloop.systems.model.network import Architecture
from mtloop.systems.model.vocabulary import SentinelVocabulary, Vocabulary

FORMAT = 2
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary.model"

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
