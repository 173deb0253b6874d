"""The kind `transformers`."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics
from mtloop.systems.adapters.huggingface.system import HuggingFaceSystem, Job, PrefixOrSource
from mtloop.systems.builtin.neural import Beam, LengthPenalty
from mtloop.systems.model.backend import choose_device, describe_device
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.huggingface.snapshot import Snapshot
from mtloop.systems.model.huggingface.tokenizer import Direction

_DTYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


class Transformers(HuggingFaceSystem):
    """Runs any sequence-to-sequence model through transformers' generate."""

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        numerics: Numerics = EXACT,
        model: str = DEFAULT_MODEL,
        revision: str | None = None,
        uses: PrefixOrSource = "prefix",
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        precision: Literal["fp32", "fp16", "bf16"] | None = None,
        prompt: str | None = None,
        source_code: str | None = None,
        target_code: str | None = None,
    ) -> None:
        require("transformers", "transformers")
        from transformers import GenerationConfig

        if (chosen := precision or numerics.precision) not in _DTYPES:
            raise InputError(f"The system transformers cannot run in {chosen}: give it precision=fp32 or bf16.")
        self.device = choose_device(device)
        snapshot = Snapshot.find(model, revision)
        if (config := snapshot.config()) is None:
            raise InputError(f"{model} holds no config.json of transformers: give a folder from save_pretrained.")
        self.network = snapshot.network(_DTYPES[chosen]).to(self.device)
        super().__init__(pair, uses, beam, snapshot, config, Direction(prompt, source_code, target_code))
        self.start = self.tokens.opening(config, model)
        # With its cache on, FSMT lets the tokens of one pass see those after them. So it gets one at a time.
        self._reads_prefix_at_once = config.model_type != "fsmt"
        # A model's own settings may sample, or forbid repeats and short answers. Only the options count here.
        self.network.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            decoder_start_token_id=self.start[0],
            eos_token_id=self.tokens.end,
            pad_token_id=self.tokens.tokenizer.pad_token_id,
            num_beams=beam,
            **({"length_penalty": length_penalty} if beam > 1 else {}),
        )
        size = self.network.get_output_embeddings().weight.size(0)
        unnamed = range(self.tokens.size, size)
        self._never = self._tensor(sorted({*unnamed, *self.tokens.control} & set(range(size)) - {self.tokens.end}))
        self._continuing = self._tensor(sorted(token for token in self.continuing if token < size))
        self.provenance |= {
            "models": [snapshot.provenance],
            "length_penalty": length_penalty,
            "device": describe_device(self.device),
            "precision": chosen,
        }

    def search(self, jobs: Sequence[Job]) -> list[list[int]]:
        """generate reads a forced prefix in one pass, but only those of one length together."""
        written: dict[int, list[int]] = {}
        for length in {len(job.forced) for job in jobs}:
            places = [place for place, job in enumerate(jobs) if len(job.forced) == length]
            written.update(zip(places, self._generate([jobs[place] for place in places]), strict=True))
        return [written[place] for place in range(len(jobs))]

    @torch.inference_mode()
    def _generate(self, jobs: Sequence[Job]) -> list[list[int]]:
        longest, end = max(len(job.source) for job in jobs), self.tokens.end
        wanted = self._tensor([[*self.start, *job.forced] for job in jobs])
        given, length = wanted if self._reads_prefix_at_once else wanted[:, : len(self.start)], wanted.size(1)

        def restricted(so_far: Tensor, scores: Tensor) -> Tensor:
            if (place := so_far.size(1)) >= length:
                return self._restrict(jobs, place - length, scores)
            forced = wanted[:, place, None].repeat_interleave(self.beam, dim=0)
            return torch.full_like(scores, -torch.inf).scatter_(1, forced, scores.gather(1, forced))

        rows: list[list[int]] = self.network.generate(
            input_ids=self._tensor([job.source + [end] * (longest - len(job.source)) for job in jobs]),
            attention_mask=self._tensor([[place < len(job.source) for place in range(longest)] for job in jobs]),
            decoder_input_ids=given,
            max_new_tokens=length - given.size(1) + max(job.limit for job in jobs) + 1,
            logits_processor=[restricted],
        )[:, length:].tolist()
        return [row[: row.index(end)] if end in row else row for row in rows]

    def _restrict(self, jobs: Sequence[Job], step: int, scores: Tensor) -> Tensor:
        """No control token, no more of a finished word, and the end at each job's own limit."""
        scores = scores.index_fill(1, self._never, -torch.inf)  # [jobs * beam, vocabulary]
        for job, rows in zip(jobs, scores.split(self.beam), strict=True):
            if step == 0 and job.word_is_finished:
                rows.index_fill_(1, self._continuing, -torch.inf)
            if step == job.limit:
                rows[:, : self.tokens.end] = rows[:, self.tokens.end + 1 :] = -torch.inf
        return scores

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.device)
