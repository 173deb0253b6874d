"""The kind `ctranslate2`."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Literal

import torch

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics
from mtloop.systems.kinds.neural import Beam, LengthPenalty
from mtloop.systems.models.device import choose_device, describe_device
from mtloop.systems.models.hub import DEFAULT_MODEL
from mtloop.systems.peers.checkpoint import Checkpoint, refusing
from mtloop.systems.peers.converted import Converted, is_converted
from mtloop.systems.peers.direction import Direction
from mtloop.systems.peers.peer import Job, Peer, PeerUses

_COMPUTE_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8"}
_TOKENS_THAT_MARK_A_PLACE = 4


class Ctranslate2(Peer):
    """Runs a model through CTranslate2, converting it first if need be."""

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        numerics: Numerics = EXACT,
        model: str = DEFAULT_MODEL,
        revision: str | None = None,
        tokenizer: str | None = None,
        uses: PeerUses = "prefix",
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
        where, checkpoint = choose_device(device), Checkpoint.find(model, revision)
        text = Checkpoint.find(tokenizer, weights=False) if tokenizer else checkpoint
        if not tokenizer and is_converted(text.folder) and not (text.folder / "tokenizer_config.json").is_file():
            raise InputError(f"{model} holds no tokenizer: name the model that it was converted from with tokenizer=.")
        super().__init__(pair, uses, beam, text, text.config(), Direction(prompt, source_code, target_code))
        self.converted, self.length_penalty = Converted.of(checkpoint), length_penalty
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
            "models": [checkpoint.provenance],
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
