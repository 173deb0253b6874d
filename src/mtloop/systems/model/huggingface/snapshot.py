"""Finds a model in the Hugging Face layout and loads its parts, running none of its code."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.files import fetch, file_hash

_SMALL_FILES = ("*.json", "*.model", "*.spm", "*.txt")
# A repository may hold several: the first that it has is enough.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin", "model.bin")
_WEIGHT_FILES = [file + index for file in ("model.safetensors", "pytorch_model.bin") for index in ("", ".index.json")]


@dataclass(frozen=True)
class Snapshot:
    """One version of a model's files, in a folder."""

    name: str
    folder: Path
    provenance: dict[str, str]
    kind: str = "a sequence-to-sequence model"  # what is wanted, as a refusal names it
    partial: bool = False  # on the hub, and each file is downloaded when it is first needed

    @classmethod
    def find(cls, name: str, revision: str | None = None, weights: bool = True) -> Self:
        folder = Path(name).expanduser()
        if folder.is_dir():
            patterns = (*_SMALL_FILES, *(_WEIGHTS if weights else ()))
            paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
            digest = hashlib.sha256(" ".join(file_hash(path) for path in paths).encode()).hexdigest()
            return cls(name, folder, {"model": str(folder.resolve()), "sha256": digest})
        _, provenance = fetch(name, ["config.json"], revision)
        with _downloading(name):
            return cls(name, _download(name, provenance["revision"], weights), provenance)

    @classmethod
    def piecemeal(cls, name: str) -> Self:
        """Without its weights, so that a large model can be refused before they are downloaded or hashed."""
        if Path(name).expanduser().is_dir():
            return replace(cls.find(name, weights=False), kind="a model")
        [config], provenance = fetch(name, ["config.json"])
        snapshot = cls(name, config.parent, provenance, "a model", partial=True)
        snapshot._has("generation_config.json")
        return snapshot

    def with_weights(self) -> Self:
        if not self.partial:
            return replace(self.find(self.name), kind=self.kind)
        for file in _WEIGHT_FILES:
            if self._has(file):
                if file.endswith(".json"):
                    with self.loading(file):
                        shards = set(json.loads((self.folder / file).read_bytes())["weight_map"].values())
                    fetch(self.name, sorted(shards), self.version)
                return self
        raise InputError(
            f"Cannot download weights of {self.name} that transformers reads: check the connection and name."
        )

    def _has(self, file: str) -> bool:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        with _downloading(self.name), suppress(EntryNotFoundError):
            hf_hub_download(self.name, file, revision=self.version)
        return (self.folder / file).is_file()

    @property
    def version(self) -> str:
        return self.provenance.get("revision") or self.provenance["sha256"]

    def config(self) -> Any:
        """With the tokens that output starts with. None if the folder holds a converted model or only a tokenizer."""
        from transformers import AutoConfig

        with self.loading("config.json"):
            if not (self.folder / "config.json").is_file():
                return None
            if "model_type" not in (settings := json.loads((self.folder / "config.json").read_bytes())):
                return None
            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            settings |= self.generation_settings()
        for key in ("decoder_start_token_id", "forced_bos_token_id"):
            setattr(config, key, settings.get(key, getattr(config, key, None)))
        return config

    def generation_settings(self) -> dict[str, Any]:
        path = self.folder / "generation_config.json"
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self.loading("tokenizer"):
            place, revision = (self.name, self.version) if self.partial else (self.folder, None)
            tokenizer = AutoTokenizer.from_pretrained(place, revision=revision, trust_remote_code=False)
        # With no files to read, transformers makes up a vocabulary of a few tokens.
        wanted = [name for name in tokenizer.vocab_files_names.values() if name != "tokenizer_config.json"]
        if wanted and not any((self.folder / name).is_file() for name in [*wanted, "tokenizer.json"]):
            raise InputError(f"Model {self.name} has no tokenizer: save it beside the model.")
        return tokenizer

    def network(
        self, dtype: object = "float32", auto_class: Any = None, unused: tuple[str, ...] = (), **options: Any
    ) -> Any:
        """Weights whose names begin with one of `unused` may be missing."""
        from transformers import AutoModelForSeq2SeqLM

        with self.loading("weights"):
            network, report = (auto_class or AutoModelForSeq2SeqLM).from_pretrained(
                self.folder,
                dtype=dtype,
                trust_remote_code=False,
                weights_only=True,
                output_loading_info=True,
                **options,
            )
        # transformers has filled these with random numbers.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise InputError(f"Model {self.name} lacks the weights {missing[0]}: save the whole model again.")
        return network

    @contextmanager
    def loading(self, part: str) -> Iterator[None]:
        remedy = f"give {self.kind} that transformers runs without code of the model's own"
        with quietly(), refusing(f"Cannot load the {part} of {self.name}", remedy):
            yield


@contextmanager
def quietly() -> Iterator[None]:
    """Without the notes and progress bars of transformers and the hub."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


@contextmanager
def refusing(fault: str, remedy: str) -> Iterator[None]:
    """These libraries raise exceptions of every class for a bad file, some with advice that is unsafe to follow."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:200]
        raise InputError(f"{fault} ({reason or type(error).__name__}): {remedy}.") from error


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    remedy = "check the connection, or give a folder"
    with nullcontext() if sys.stderr.isatty() else quietly(), refusing(f"Cannot download {name}", remedy):
        yield


def _download(name: str, revision: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download

    for pattern in _WEIGHTS if weights else _SMALL_FILES[:1]:
        wanted = [*_SMALL_FILES, pattern]
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted, ignore_patterns="*/*"))
        if any(folder.glob(pattern)):
            break
    return folder
