"""What the built-in neural systems share: loading, checking a request, and one batched search."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response, fitted_to, uses_of
from mtloop.harness.data.lines import read_lines
from mtloop.systems.builtin.adaptation.adaptation import Adaptation
from mtloop.systems.builtin.runtime import EngineRuntime, Job, Runtime, TransformersRuntime
from mtloop.systems.builtin.suggestions import asks_for_continuation, continuation
from mtloop.systems.builtin.tags.responding import respond_with_tags
from mtloop.systems.builtin.terms import Attempt, respond_with_terms, with_terms_shown
from mtloop.systems.model.backend import choose_device, describe_device
from mtloop.systems.model.caches import DialogueRound
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.huggingface.model import load_with_transformers
from mtloop.systems.model.huggingface.tokenizer import Direction
from mtloop.systems.model.loader import fits_our_network, is_in_our_layout
from mtloop.systems.search.beam import BeamSearch
from mtloop.systems.search.constrained import ConstrainedRule
from mtloop.systems.search.guided import GuidedStepper
from mtloop.systems.search.kept_text import with_neighbours_joined
from mtloop.systems.search.rule import Hypothesis, PlainRule, mask_table
from mtloop.systems.search.stepper import OutOfPositions, Stepper

MAX_TEMPLATE_TOKENS = 4096
HYPOTHESES_AT_ONCE = 320  # these two bound memory, however large a batch is
INPUT_TOKENS_AT_ONCE = 4096

log = logging.getLogger(__name__)

Beam = Annotated[int, Field(ge=1, le=200)]
LengthPenalty = Annotated[float, Field(ge=0, le=5)]


class NeuralSystem(ABC):
    needs_raw_text = True
    reuses_encoding = False

    def __init__(
        self, runtime: Runtime, beam: int, length_penalty: float, terms: bool = False, adapt: bool = False
    ) -> None:
        self.runtime, self.vocabulary = runtime, runtime.vocabulary
        self.keeps_terms, self.adaptation = terms, Adaptation(self.vocabulary) if adapt else None
        self.most_at_once = max(1, HYPOTHESES_AT_ONCE // beam) if runtime.batches else 1
        masks = mask_table(self.vocabulary, runtime.outputs, runtime.device)
        self.search = BeamSearch(masks, self.vocabulary.start, beam, length_penalty)
        self.provenance: dict[str, Any] = {
            "models": [dict(one) for one in runtime.models],
            "beam": beam,
            "length_penalty": length_penalty,
            "device": describe_device(runtime.device),
            **runtime.settings,
            **({"terms": True} if terms else {}),
            **({"adapt": True} if adapt else {}),
        }

    @abstractmethod
    def plan(self, request: Request) -> Job | Response: ...

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return respond_with_tags(self._untagged, requests)

    def learn(self, request: Request, accepted: str) -> None:
        if self.adaptation:
            self.adaptation.learn(request, accepted)

    def _untagged(self, requests: Sequence[Request]) -> list[Response]:
        if self.keeps_terms:
            fitted = [one if one.next_words else fitted_to(self, one) for one in requests]
            return respond_with_terms(self._attempted, fitted)
        return self._attempted([Attempt(request) for request in requests])

    def _attempted(self, attempts: Sequence[Attempt]) -> list[Response]:
        return self._searched([self._aided(attempt) for attempt in attempts])

    def _aided(self, attempt: Attempt) -> Job | Response:
        def plan(request: Request) -> Job | Response:
            request = with_terms_shown(request, attempt.shown, self.vocabulary) if attempt.shown else request
            if attempt.is_forced and uses_of(self) != "template":
                return self._refusal(request) or self.constrained(request)
            return self._planned(request)

        return self.adaptation.planned(attempt.request, plan) if self.adaptation else plan(attempt.request)

    def _planned(self, request: Request) -> Job | Response:
        if asks_for_continuation(request, uses_of(self)):
            return self._refusal(request) or continuation(self.runtime, request)
        return self._refusal(request) or self._in_turn(self.plan(request), request)

    def _searched(self, plans: Sequence[Job | Response]) -> list[Response]:
        while any(isinstance(plan, Job) for plan in plans):
            plans = self._searched_once(plans)
        return [plan for plan in plans if isinstance(plan, Response)]

    @torch.inference_mode()
    def _searched_once(self, plans: Sequence[Job | Response]) -> list[Job | Response]:
        jobs = {place: plan for place, plan in enumerate(plans) if isinstance(plan, Job)}
        waiting = sorted(jobs, key=lambda place: max(map(len, jobs[place].inputs)))  # so that little is padding
        answers: dict[int, Job | Response] = {}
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
            except OutOfPositions as full:
                answers[portion[0]] = Response(error=f"The translation outgrew the {full} tokens that the model takes.")
            del waiting[: len(portion)]
        return [answers[place] if isinstance(plan, Job) else plan for place, plan in enumerate(plans)]

    def carry_out(self, jobs: Sequence[Job]) -> list[Job | Response]:
        stepper = self.runtime.stepper(jobs)
        if any(job.guide for job in jobs):
            stepper = GuidedStepper(stepper, [job.guide for job in jobs], [job.rule.unwritten() for job in jobs])
        results = self.search.run(stepper, [job.rule for job in jobs], self.openings(stepper, jobs))
        stepper.conclude([finished[0].tokens if finished else () for finished in results])
        outcomes = zip(jobs, results, strict=True)
        return [(job.further and job.further(job)) or job.answer(finished) for job, finished in outcomes]

    def openings(self, stepper: Stepper, jobs: Sequence[Job]) -> Sequence[Hypothesis | None]:
        """By default, the search finds them."""
        return ()

    def source_input(self, request: Request) -> list[int]:
        return self.runtime.source_input(request)

    def limit(self, request: Request) -> int:
        return self.runtime.limit(request)

    def translation(self, request: Request) -> Job:
        def text(best: Hypothesis) -> str:
            return " ".join(self.vocabulary.decode(best.tokens[:-1]).split())

        rule = PlainRule(self.vocabulary.end, self.limit(request))
        return Job((self.source_input(request),), rule, best_as(text))

    def constrained(self, request: Request, ordered: bool = True) -> Job:
        rule = ConstrainedRule(self.vocabulary, request.template, self.limit(request), ordered)
        return Job((self.source_input(request),), rule, best_as(rule.text))

    def without_constraints(self, request: Request) -> Job | Response | None:
        """The answer to a template that keeps nothing, or that leaves nothing to write."""
        template = with_neighbours_joined(request.template)
        if not template.kept:
            return self.translation(request)
        if not template.blanks and not any(part.open for part in template.kept):
            return Response(template.kept[0].text)
        return None

    def _refusal(self, request: Request) -> Response | None:
        if not self.runtime.translates(request.pair):
            return Response(error=f"The model does not translate {request.pair}.")
        most, vocabulary = self.runtime.max_tokens, self.vocabulary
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
        if isinstance(plan, Response) or not self.reuses_encoding:
            return plan
        explores = plan.further is not None  # so it wants the hypotheses that looking ahead would drop
        if request.history and request.template.kept and not explores and (previous := request.history[-1].text):
            plan.rule.expected = [*self.vocabulary.encode(previous), self.vocabulary.end]
        if request.dialogue is None:
            return plan
        return replace(plan, turn=DialogueRound(request.dialogue, first=not request.history))

    def _fitting(self, jobs: Sequence[Job]) -> int:
        """How many of these, which are sorted by length, go together."""
        sizes = (count * max(map(len, job.inputs)) for count, job in enumerate(jobs, 1))
        return max(1, sum(size <= INPUT_TOKENS_AT_ONCE for size in sizes))


class TrainedSystem(NeuralSystem):
    """A kind that needs weights of its own, so it runs in our network."""

    trained_as: ClassVar[str]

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
        runtime = EngineRuntime(listed(model), self.trained_as, pair, choose_device(device), numerics, target_code)
        self.model, self.models = runtime.model, runtime.members
        super().__init__(runtime, beam, length_penalty)


class AnyModelSystem(NeuralSystem):
    """A kind that is only a search, so any model that translates will do."""

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        numerics: Numerics = EXACT,
        target_code: str | None = None,
        source_code: str | None = None,
        prompt: str | None = None,
        prompt_file: Path | None = None,
        chat: bool = True,
        terms: bool = False,
        adapt: bool = False,
    ) -> None:
        given = direction(prompt, prompt_file, source_code, target_code)
        runtime = any_runtime(listed(model), pair, choose_device(device), numerics, given, chat)
        super().__init__(runtime, beam, length_penalty, terms, adapt)


def best_as(text: Callable[[Hypothesis], str]) -> Callable[[list[Hypothesis]], Response]:
    def answer(finished: list[Hypothesis]) -> Response:
        if not finished:
            return Response(error="The model's scores are not numbers: its weights are damaged.")
        best = finished[0]
        return Response(text(best), {"log_probability": round(best.score, 3), "tokens": len(best.tokens)})

    return answer


def direction(
    prompt: str | None, prompt_file: Path | None, source_code: str | None, target_code: str | None
) -> Direction:
    if prompt_file and prompt is not None:
        raise InputError("Both prompt= and prompt_file= are given: leave out one.")
    return Direction(
        "\n".join(read_lines(prompt_file.expanduser())) if prompt_file else prompt, source_code, target_code
    )


def listed(model: Sequence[str]) -> Sequence[str]:
    return [model] if isinstance(model, str) else model


def any_runtime(
    names: Sequence[str], pair: Pair, device: torch.device, numerics: Numerics, given: Direction, chat: bool
) -> Runtime:
    if given.prompt is None and given.source_code is None and all(map(fits_our_network, names)):
        return EngineRuntime(names, "transformer", pair, device, numerics, given.target_code)
    name, *others = names or [DEFAULT_MODEL]
    if others:
        raise InputError("An ensemble needs models that mtloop's own network runs, with no prompt: give one model=.")
    if is_in_our_layout(name):
        raise InputError(f"Model {name} takes no prompt and no source_code: leave them out.")
    model = load_with_transformers(name, pair, device, numerics, given, chat)
    return TransformersRuntime(model, pair, numerics.precision)
