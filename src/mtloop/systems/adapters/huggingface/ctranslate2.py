"""The kind `ctranslate2`. A model in another format is converted once, into the user's cache."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self

import torch

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics
from mtloop.harness.data.downloads import cache_folder, staging
from mtloop.systems.adapters.huggingface.system import HuggingFaceSystem, Job, PrefixOrSource
from mtloop.systems.builtin.neural import Beam, LengthPenalty
from mtloop.systems.model.backend import choose_device, describe_device
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.huggingface.snapshot import Snapshot, quietly, refusing
from mtloop.systems.model.huggingface.tokenizer import Direction, TokenCodec

_COMPUTE_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8"}
_TOKENS_THAT_MARK_A_PLACE = 4

_LEAST_SHARED_VOCABULARY = 0.95  # converters add and drop a few tokens

log = logging.getLogger(__name__)


class Ctranslate2(HuggingFaceSystem):
    """Runs a model through CTranslate2, converting it first if need be."""

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        numerics: Numerics = EXACT,
        model: str = DEFAULT_MODEL,
        revision: str | None = None,
        tokenizer: str | None = None,
        uses: PrefixOrSource = "prefix",
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        precision: Literal["fp32", "fp16", "bf16", "int8"] | None = None,
        prompt: str | None = None,
        source_code: str | None = None,
        target_code: str | None = None,
    ) -> None:
        require("ctranslate2", "ctranslate2", "transformers")
        from ctranslate2 import Translator

        chosen = precision or numerics.precision
        where, snapshot = choose_device(device), Snapshot.find(model, revision)
        text = Snapshot.find(tokenizer, weights=False) if tokenizer else snapshot
        if not tokenizer and _is_converted(text.folder) and not (text.folder / "tokenizer_config.json").is_file():
            raise InputError(f"{model} holds no tokenizer: name the model that it was converted from with tokenizer=.")
        super().__init__(pair, uses, beam, text, text.config(), Direction(prompt, source_code, target_code))
        self.converted, self.length_penalty = _ConvertedModel.of(snapshot), length_penalty
        self.converted.check_fit(self.tokens, text.name)
        with refusing(f"CTranslate2 cannot load {model}", "check the model, precision= and --device"):
            self.translator = Translator(
                str(self.converted.folder),
                device=where.type,
                device_index=where.index or 0,
                compute_type=_COMPUTE_TYPES[chosen],
                intra_threads=torch.get_num_threads(),
            )
        self._never = [[name] for name in self._writable(self.tokens.control - {self.tokens.end})]
        self._continuing = self._writable(self.continuing)
        self.provenance |= {
            "models": [snapshot.provenance],
            "tokenizer": text.provenance,
            "ctranslate2": version("ctranslate2"),
            "length_penalty": length_penalty,
            "device": describe_device(where),
            "precision": chosen,
        }

    def search(self, jobs: Sequence[Job]) -> list[list[int]]:
        return [self._mended(job, written) for job, written in zip(jobs, self._translate(jobs), strict=True)]

    def _mended(self, job: Job, written: list[int]) -> list[int]:
        """A batch has one limit and one list of bans. The rare job that needed its own is searched again, alone."""
        if len(written) > job.limit:
            [written] = self._translate([job])
        if job.word_is_finished and written and written[0] in self.continuing:
            tail = self.tokens.names(job.forced[-_TOKENS_THAT_MARK_A_PLACE:])
            [written] = self._translate([job], [[*tail, name] for name in self._continuing])
        return written

    def _translate(self, jobs: Sequence[Job], banned: Sequence[list[str]] = ()) -> list[list[int]]:
        start, lead = self.converted.start(self.tokens)
        results = self.translator.translate_batch(
            [self.converted.source(self.tokens.names(job.source)) for job in jobs],
            [self.tokens.names([*start, *lead, *job.forced]) or None for job in jobs],
            beam_size=self.beam,
            length_penalty=self.length_penalty,
            max_input_length=0,  # never cut
            min_decoding_length=0,  # a blank may stay empty
            max_decoding_length=len(lead) + max(len(job.forced) + job.limit for job in jobs),
            suppress_sequences=[*self._never, *banned],
        )
        return [
            self.tokens.tokenizer.convert_tokens_to_ids(result.hypotheses[0][len(lead) + len(job.forced) :])
            for job, result in zip(jobs, results, strict=True)
        ]

    def _writable(self, tokens: set[int]) -> list[str]:
        return [name for name in self.tokens.names(sorted(tokens)) if name in self.converted.target_vocabulary]


@dataclass(frozen=True)
class _ConvertedModel:
    """A folder in CTranslate2's format."""

    folder: Path
    settings: dict[str, Any]
    source_vocabulary: set[str]
    target_vocabulary: set[str]

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        folder = snapshot.folder if _is_converted(snapshot.folder) else _from_cache(snapshot)
        with refusing(f"{folder} is not a whole translation model of CTranslate2", "convert it again"):
            settings = dict(json.loads((folder / "config.json").read_bytes()))
            return cls(folder, settings, _vocabulary(folder, "source"), _vocabulary(folder, "target"))

    def check_fit(self, tokens: TokenCodec, name: str) -> None:
        """CTranslate2 reads a token that it lacks as unknown, without a word."""
        names, lead = set(tokens.tokenizer.get_vocab()), set(tokens.names(tokens.lead))
        known = len(names & (self.source_vocabulary | self.target_vocabulary))
        if known < _LEAST_SHARED_VOCABULARY * len(names) or not lead <= self.target_vocabulary:
            raise InputError(f"The tokenizer of {name} does not fit {self.folder}: name its own with tokenizer=.")
        if tokens.lead_is_start != (self.settings.get("decoder_start_token", "") is None):
            wanted = "null" if tokens.lead_is_start else json.dumps(tokens.tokenizer.eos_token)
            raise InputError(f"{self.folder / 'config.json'} does not fit {name}: set decoder_start_token to {wanted}.")

    def start(self, tokens: TokenCodec) -> tuple[list[int], list[int]]:
        """What goes before the kept text: a start, which is not given back, and a lead, which is."""
        return (tokens.lead, []) if tokens.lead_is_start else ([], tokens.lead)

    def source(self, names: list[str]) -> list[str]:
        """Without what CTranslate2 adds itself, as it does for models that came from Marian or fairseq."""
        if self.settings.get("add_source_bos") and names[:1] == [self.settings.get("bos_token")]:
            names = names[1:]
        if self.settings.get("add_source_eos") and names[-1:] == [self.settings.get("eos_token")]:
            names = names[:-1]
        return names


def _is_converted(folder: Path) -> bool:
    return (folder / "model.bin").is_file()


def _vocabulary(folder: Path, side: str) -> set[str]:
    for stem in (f"{side}_vocabulary", "shared_vocabulary"):
        if (path := folder / f"{stem}.json").is_file():
            return set(json.loads(path.read_bytes()))
        if (path := folder / f"{stem}.txt").is_file():
            return set(path.read_text("utf-8").split("\n"))
    raise FileNotFoundError(f"it has no {side} vocabulary")


def _from_cache(snapshot: Snapshot) -> Path:
    """Kept in fp32, so that one copy serves every precision."""
    identity = snapshot.provenance.get("sha256") or snapshot.provenance["revision"]
    folder = cache_folder() / "ctranslate2" / f"{identity}-{version('ctranslate2')}"
    if _is_converted(folder):
        return folder
    converter = _converter(snapshot)
    with staging(folder.parent, "MTLOOP_CACHE") as scratch:
        with quietly(), refusing(f"CTranslate2 cannot convert {snapshot.name}", "run it with the kind transformers"):
            converter.convert(str(scratch / "model"))
        with suppress(OSError):  # another process was quicker
            (scratch / "model").rename(folder)
    log.info("Converted %s for CTranslate2, into %s.", snapshot.name, folder)
    return folder


def _converter(snapshot: Snapshot) -> Any:
    from ctranslate2.converters import TransformersConverter

    network, tokenizer = snapshot.network(), snapshot.tokenizer()
    if getattr(tokenizer, "separate_vocabs", False):
        raise InputError(f"CTranslate2 cannot convert the two vocabularies of {snapshot.name}: use transformers.")
    # The converter tells mBART-25 from mBART-50 by this, which not every config states.
    network.config.tokenizer_class = type(tokenizer).__name__
    if network.config.model_type == "mbart":  # transformers ignores these two, so newer configs lack them
        network.config.normalize_before = network.config.normalize_embedding = True
    converter = TransformersConverter(str(snapshot.folder))
    converter.load_model = lambda *_, **__: network  # loaded with our checks
    converter.load_tokenizer = lambda *_, **__: tokenizer
    return converter
