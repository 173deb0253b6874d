"""What the built-in neural systems share: loading, checking a request, and one batched search."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field

from mtloop.harness.errors import InputError
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Response
from mtloop.systems.models.device import choose_device, describe_device
from mtloop.systems.models.loading import load_model
from mtloop.systems.models.model import Model
from mtloop.systems.network.encoder_decoder import Padded
from mtloop.systems.network.stepper import EnsembleStepper, NetworkStepper, Stepper
from mtloop.systems.search.beam import Hypothesis, Rule, Search
from mtloop.systems.search.masks import mask_table
from mtloop.systems.search.plain import Plain, length_limit
from mtloop.systems.search.spellings import with_neighbours_joined

MAX_TEMPLATE_TOKENS = 4096
_HYPOTHESES_AT_ONCE = 320  # these two bound memory, however large a batch is
_INPUT_TOKENS_AT_ONCE = 4096

Beam = Annotated[int, Field(ge=1, le=200)]
LengthPenalty = Annotated[float, Field(ge=0, le=5)]


@dataclass(frozen=True)
class Job:
    """A request that needs a search."""

    inputs: tuple[list[int], ...]
    rule: Rule[Any]
    answer: Callable[[list[Hypothesis]], Response]  # from the finished hypotheses, best first


class Neural(ABC):
    needs_raw_text = True
    trained_as: ClassVar[str] = "transformer"

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
    ) -> None:
        self.device = choose_device(device)
        names: Sequence[str | None] = [model] if isinstance(model, str) else model or [None]
        self.models = [load_model(name, self.trained_as, str(pair), self.device) for name in names]
        self.model = first = self.models[0]
        if any(_interface(other, pair) != _interface(first, pair) for other in self.models):
            raise InputError("The models of an ensemble must share one vocabulary: train them from one model.")
        masks = mask_table(first.vocabulary, first.network.shape.vocabulary, self.device)
        self.search = Search(masks, first.vocabulary.start, beam, length_penalty)
        self.provenance: dict[str, Any] = {
            "models": [dict(member.provenance) for member in self.models],
            "beam": beam,
            "length_penalty": length_penalty,
            "device": describe_device(self.device),
            "precision": "fp32",
        }

    @abstractmethod
    def plan(self, request: Request) -> Job | Response: ...

    @torch.inference_mode()
    def respond(self, requests: Sequence[Request]) -> list[Response]:
        plans = [self._refusal(request) or self.plan(request) for request in requests]
        answers: list[Response] = []
        for jobs in self._portions([plan for plan in plans if isinstance(plan, Job)]):
            answers += self.carry_out(jobs)
        found = iter(answers)
        return [next(found) if isinstance(plan, Job) else plan for plan in plans]

    def carry_out(self, jobs: Sequence[Job]) -> list[Response]:
        inputs = [Padded.of(side, self.device) for side in zip(*(job.inputs for job in jobs), strict=True)]
        members = [NetworkStepper(member.network, inputs) for member in self.models]
        stepper: Stepper = members[0] if len(members) == 1 else EnsembleStepper(members)
        results = self.search.run(stepper, [job.rule for job in jobs])
        return [job.answer(finished) for job, finished in zip(jobs, results, strict=True)]

    def source_input(self, request: Request) -> list[int]:
        return [*self.model.source_tokens(request.source, str(request.pair)), self.model.vocabulary.end]

    def limit(self, request: Request) -> int:
        return length_limit(len(self.model.vocabulary.encode_source(request.source)))

    def translation(self, request: Request) -> Job:
        def text(best: Hypothesis) -> str:
            return " ".join(self.model.vocabulary.decode(best.tokens[:-1]).split())

        rule = Plain(self.model.vocabulary.end, self.limit(request))
        return Job((self.source_input(request),), rule, best_as(text))

    def without_constraints(self, request: Request) -> Job | Response | None:
        """The answer to a template that keeps nothing, or that leaves nothing to write."""
        template = with_neighbours_joined(request.template)
        if not template.kept:
            return self.translation(request)
        if not template.blanks and not any(part.open for part in template.kept):
            return Response(template.kept[0].text)
        return None

    def _refusal(self, request: Request) -> Response | None:
        if str(request.pair) not in self.model.prompts:
            return Response(error=f"The model does not translate {request.pair}.")
        most, vocabulary = self.model.network.shape.max_tokens, self.model.vocabulary
        for name, tokens, limit in (
            ("source", len(self.source_input(request)), most),
            ("draft", len(vocabulary.encode(request.draft or "")), most - 1),
            (
                "template",
                sum(len(vocabulary.encode(part.text)) + 1 for part in request.template.kept),
                MAX_TEMPLATE_TOKENS,
            ),
        ):
            if tokens > limit:
                return Response(error=f"The {name} has {tokens:,} tokens, and the model takes {limit:,}.")
        return None

    def _portions(self, jobs: Sequence[Job]) -> list[list[Job]]:
        portions: list[list[Job]] = []
        longest = 0
        for job in jobs:
            length = max(map(len, job.inputs))
            size, longest = len(portions[-1]) + 1 if portions else 0, max(longest, length)
            if not size or size * self.search.width > _HYPOTHESES_AT_ONCE or size * longest > _INPUT_TOKENS_AT_ONCE:
                portions.append([])
                longest = length
            portions[-1].append(job)
        return portions


def best_as(text: Callable[[Hypothesis], str]) -> Callable[[list[Hypothesis]], Response]:
    def answer(finished: list[Hypothesis]) -> Response:
        if not finished:
            return Response(error="The model's scores are not numbers: its weights are damaged.")
        best = finished[0]
        return Response(text(best), {"log_probability": round(best.score, 3), "tokens": len(best.tokens)})

    return answer


def _interface(model: Model, pair: Pair) -> tuple[bytes, int, str]:
    return model.vocabulary.serialized, model.network.shape.vocabulary, model.prompts[str(pair)]
