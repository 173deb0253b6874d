"""What the built-in neural systems share: loading, checking a request, and one batched search."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.systems.model.backend import choose_device, describe_device
from mtloop.systems.model.caches import DialogueRound, EncoderCache
from mtloop.systems.model.loader import load_for_decoding
from mtloop.systems.model.model import Model
from mtloop.systems.search.beam import BeamSearch
from mtloop.systems.search.kept_text import with_neighbours_joined
from mtloop.systems.search.rule import Hypothesis, PlainRule, Rule, length_limit, mask_table
from mtloop.systems.search.stepper import EngineStepper, EnsembleStepper, Stepper

MAX_TEMPLATE_TOKENS = 4096
HYPOTHESES_AT_ONCE = 320  # these two bound memory, however large a batch is
INPUT_TOKENS_AT_ONCE = 4096

log = logging.getLogger(__name__)

Beam = Annotated[int, Field(ge=1, le=200)]
LengthPenalty = Annotated[float, Field(ge=0, le=5)]


@dataclass(frozen=True)
class Job:
    """A request that needs a search."""

    inputs: tuple[list[int], ...]
    rule: Rule[Any]
    answer: Callable[[list[Hypothesis]], Response]  # from the finished hypotheses, best first
    turn: DialogueRound | None = None  # if a later round may use its encoding again


class NeuralSystem(ABC):
    needs_raw_text = True
    trained_as: ClassVar[str] = "transformer"
    reuses_encoding: ClassVar[bool] = False

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        numerics: Numerics = EXACT,
        target_code: str | None = None,
    ) -> None:
        self.device = choose_device(device)
        names: Sequence[str | None] = [model] if isinstance(model, str) else model or [None]
        self.members = [
            load_for_decoding(name, self.trained_as, pair, self.device, numerics, target_code) for name in names
        ]
        self.encodings = [EncoderCache(member.engine) for member in self.members]
        self.most_at_once = max(1, HYPOTHESES_AT_ONCE // beam)
        self.models = [member.model for member in self.members]
        self.model = first = self.models[0]
        if any(_interface(other, pair) != _interface(first, pair) for other in self.models):
            raise InputError("The models of an ensemble must share one vocabulary: train them from one model.")
        self.averages_probabilities = len(self.models) > 1 and all(one.is_from_fairseq for one in self.models)
        masks = mask_table(first.vocabulary, first.network.shape.vocabulary, self.device)
        self.search = BeamSearch(masks, first.vocabulary.start, beam, length_penalty)
        self.provenance: dict[str, Any] = {
            "models": [dict(member.provenance) for member in self.models],
            "beam": beam,
            "length_penalty": length_penalty,
            "device": describe_device(self.device),
            "precision": numerics.precision,
        } | ({"shortlist": self.members[0].shortlist} if numerics.shortlist else {})
        if self.averages_probabilities:
            self.provenance["averages"] = "probabilities"
        if target_code:
            self.provenance["target_code"] = target_code

    @abstractmethod
    def plan(self, request: Request) -> Job | Response: ...

    @torch.inference_mode()
    def respond(self, requests: Sequence[Request]) -> list[Response]:
        plans = [self._refusal(request) or self._in_turn(self.plan(request), request) for request in requests]
        jobs = {place: plan for place, plan in enumerate(plans) if isinstance(plan, Job)}
        waiting = sorted(jobs, key=lambda place: max(map(len, jobs[place].inputs)))  # so that little is padding
        answers: dict[int, Response] = {}
        while waiting:
            portion = waiting[: self._fitting([jobs[place] for place in waiting[: self.most_at_once]])]
            try:
                answers.update(zip(portion, self.carry_out([jobs[place] for place in portion]), strict=True))
            except torch.OutOfMemoryError:
                if len(portion) > 1:
                    self.most_at_once = len(portion) // 2
                    log.warning("The device ran out of memory, so it now takes %d at a time.", self.most_at_once)
                    continue
                answers[portion[0]] = Response(error="The device has too little memory for this request alone.")
            del waiting[: len(portion)]
        return [answers[place] if isinstance(plan, Job) else plan for place, plan in enumerate(plans)]

    def carry_out(self, jobs: Sequence[Job]) -> list[Response]:
        stepper = self._stepper(jobs)
        results = self.search.run(stepper, [job.rule for job in jobs], self.openings(stepper, jobs))
        return [job.answer(finished) for job, finished in zip(jobs, results, strict=True)]

    def openings(self, stepper: Stepper, jobs: Sequence[Job]) -> Sequence[Hypothesis | None]:
        """By default, the search finds them."""
        return ()

    def source_input(self, request: Request) -> list[int]:
        return [*self.model.source_tokens(request.source, str(request.pair)), self.model.vocabulary.end]

    def limit(self, request: Request) -> int:
        return length_limit(len(self.model.vocabulary.encode_source(request.source)))

    def translation(self, request: Request) -> Job:
        def text(best: Hypothesis) -> str:
            return " ".join(self.model.vocabulary.decode(best.tokens[:-1]).split())

        rule = PlainRule(self.model.vocabulary.end, self.limit(request))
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

    def _in_turn(self, plan: Job | Response, request: Request) -> Job | Response:
        if isinstance(plan, Response) or not self.reuses_encoding or request.dialogue is None:
            return plan
        return replace(plan, turn=DialogueRound(request.dialogue, first=not request.history))

    def _fitting(self, jobs: Sequence[Job]) -> int:
        """How many of these, which are sorted by length, go together."""
        sizes = (count * max(map(len, job.inputs)) for count, job in enumerate(jobs, 1))
        return max(1, sum(size <= INPUT_TOKENS_AT_ONCE for size in sizes))

    def _stepper(self, jobs: Sequence[Job]) -> Stepper:
        sides, turns = list(zip(*(job.inputs for job in jobs), strict=True)), [job.turn for job in jobs]
        wanted = [{*job.rule.spelled, *(token for side in job.inputs for token in side)} for job in jobs]
        members = [
            EngineStepper(one.engine, [one.of(source, side, turns) for source, side in enumerate(sides)], wanted)
            for one in self.encodings
        ]
        return members[0] if len(members) == 1 else EnsembleStepper(members, self.averages_probabilities)


def best_as(text: Callable[[Hypothesis], str]) -> Callable[[list[Hypothesis]], Response]:
    def answer(finished: list[Hypothesis]) -> Response:
        if not finished:
            return Response(error="The model's scores are not numbers: its weights are damaged.")
        best = finished[0]
        return Response(text(best), {"log_probability": round(best.score, 3), "tokens": len(best.tokens)})

    return answer


def _interface(model: Model, pair: Pair) -> tuple[bytes, int, str]:
    return model.vocabulary.serialized, model.network.shape.vocabulary, model.prompts[str(pair)]
