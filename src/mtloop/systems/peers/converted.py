"""Folders in CTranslate2's format. A model in another is converted once, into the user's cache."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.downloads import cache_folder, staging
from mtloop.systems.peers.checkpoint import Checkpoint, quietly, refusing
from mtloop.systems.peers.tokens import Tokens

_LEAST_SHARED_VOCABULARY = 0.95  # converters add and drop a few tokens

log = logging.getLogger(__name__)


def is_converted(folder: Path) -> bool:
    return (folder / "model.bin").is_file()


@dataclass(frozen=True)
class Converted:
    folder: Path
    settings: dict[str, Any]
    source_vocabulary: set[str]
    target_vocabulary: set[str]

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        folder = checkpoint.folder if is_converted(checkpoint.folder) else _from_cache(checkpoint)
        with refusing(f"{folder} is not a whole translation model of CTranslate2", "convert it again"):
            settings = dict(json.loads((folder / "config.json").read_bytes()))
            return cls(folder, settings, _vocabulary(folder, "source"), _vocabulary(folder, "target"))

    def check_fit(self, tokens: Tokens, name: str) -> None:
        """CTranslate2 reads a token that it lacks as unknown, without a word."""
        names, lead = set(tokens.tokenizer.get_vocab()), set(tokens.names(tokens.lead))
        known = len(names & (self.source_vocabulary | self.target_vocabulary))
        if known < _LEAST_SHARED_VOCABULARY * len(names) or not lead <= self.target_vocabulary:
            raise InputError(f"The tokenizer of {name} does not fit {self.folder}: name its own with tokenizer=.")
        if tokens.lead_is_start != (self.settings.get("decoder_start_token", "") is None):
            wanted = "null" if tokens.lead_is_start else json.dumps(tokens.tokenizer.eos_token)
            raise InputError(f"{self.folder / 'config.json'} does not fit {name}: set decoder_start_token to {wanted}.")

    def start(self, tokens: Tokens) -> tuple[list[int], list[int]]:
        """What goes before the kept text: a start, which is not given back, and a lead, which is."""
        return (tokens.lead, []) if tokens.lead_is_start else ([], tokens.lead)

    def source(self, names: list[str]) -> list[str]:
        """Without what CTranslate2 adds itself, as it does for models that came from Marian or fairseq."""
        if self.settings.get("add_source_bos") and names[:1] == [self.settings.get("bos_token")]:
            names = names[1:]
        if self.settings.get("add_source_eos") and names[-1:] == [self.settings.get("eos_token")]:
            names = names[:-1]
        return names


def _vocabulary(folder: Path, side: str) -> set[str]:
    for stem in (f"{side}_vocabulary", "shared_vocabulary"):
        if (path := folder / f"{stem}.json").is_file():
            return set(json.loads(path.read_bytes()))
        if (path := folder / f"{stem}.txt").is_file():
            return set(path.read_text("utf-8").split("\n"))
    raise FileNotFoundError(f"it has no {side} vocabulary")


def _from_cache(checkpoint: Checkpoint) -> Path:
    """Kept in fp32, so that one copy serves every precision."""
    identity = checkpoint.provenance.get("sha256") or checkpoint.provenance["revision"]
    folder = cache_folder() / "ctranslate2" / f"{identity}-{version('ctranslate2')}"
    if is_converted(folder):
        return folder
    converter = _converter(checkpoint)
    with staging(folder.parent, "MTLOOP_CACHE") as scratch:
        with quietly(), refusing(f"CTranslate2 cannot convert {checkpoint.name}", "run it with the kind transformers"):
            converter.convert(str(scratch / "model"))
        with suppress(OSError):  # another process was quicker
            (scratch / "model").rename(folder)
    log.info("Converted %s for CTranslate2, into %s.", checkpoint.name, folder)
    return folder


def _converter(checkpoint: Checkpoint) -> Any:
    from ctranslate2.converters import TransformersConverter

    network, tokenizer = checkpoint.network(), checkpoint.tokenizer()
    if getattr(tokenizer, "separate_vocabs", False):
        raise InputError(f"CTranslate2 cannot convert the two vocabularies of {checkpoint.name}: use transformers.")
    # The converter tells mBART-25 from mBART-50 by this, which not every config states.
    network.config.tokenizer_class = type(tokenizer).__name__
    if network.config.model_type == "mbart":  # transformers ignores these two, so newer configs lack them
        network.config.normalize_before = network.config.normalize_embedding = True
    converter = TransformersConverter(str(checkpoint.folder))
    converter.load_model = lambda *_, **__: network  # loaded with our checks
    converter.load_tokenizer = lambda *_, **__: tokenizer
    return converter
