"""The kind `infill`: infilling that knows what the editor has rejected, and offers only what is likely to pay."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from operator import not_
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.systems.builtin.infill.choice import GENERAL, Choice, ConfidenceFile, settled
from mtloop.systems.builtin.infill.exploration import Steering
from mtloop.systems.builtin.infill.features import REMOVED, Findings, describe
from mtloop.systems.builtin.infill.offers import Pieces, best_offer, expected_saving, without_rejected
from mtloop.systems.builtin.infill.rejections import Rejected, reads_only_prefixes, rejections
from mtloop.systems.builtin.infill.searches import AdapterRule, BlankByBlank
from mtloop.systems.builtin.neural import Beam, LengthPenalty, NeuralSystem, any_runtime, best_as, direction, listed
from mtloop.systems.builtin.prefix import Prefix
from mtloop.systems.builtin.runtime import EngineRuntime, Job, Runtime
from mtloop.systems.builtin.suggestions import asks_for_continuation
from mtloop.systems.builtin.word_completion import asks_for_word, completed_word
from mtloop.systems.model.backend import choose_device
from mtloop.systems.model.dictionary import code_in
from mtloop.systems.model.inputs import infilling_input
from mtloop.systems.model.model import Confidence, Model
from mtloop.systems.search.blanks import BlankRule
from mtloop.systems.search.kept_text import with_neighbours_joined
from mtloop.systems.search.rule import Hypothesis

Cost = Literal["paper", "imtlab", "ksmr", "seconds"]
# What a wrong word costs, in typed characters. Each was the best of a few on newstest2013.
CAUTIONS: dict[Cost, float] = {"paper": 1.0, "imtlab": 0.1, "ksmr": 0.3, "seconds": 2.0}
OWN = "own"
MOST_BLANKS = 64  # that get a search each, which reads all the text before it

_TOKENS_FOR_ONE = 1.3  # of a translation, for each of its source


class Infill(NeuralSystem):
    """Fills blanks without the words that were rejected there, and leaves out those that it doubts."""

    uses = "template"

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        caution: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None,
        rejected: Literal["avoid", "drop", "ignore"] = "avoid",
        confidence: Literal["calibrated", "raw"] = "calibrated",
        fill: Literal["saving", "likeliest"] = "saving",
        first: str | None = None,
        numerics: Numerics = EXACT,
        cost: Cost | None = None,
        adapter: bool | None = None,
        target_code: str | None = None,
        source_code: str | None = None,
        prompt: str | None = None,
        prompt_file: Path | None = None,
        chat: bool = True,
        terms: bool = False,
        adapt: bool = False,
    ) -> None:
        if cost and caution is not None:
            raise InputError("cost= sets the caution of infill: leave out one of cost= and caution=.")
        self.caution = CAUTIONS[cost or "paper"] if caution is None else caution
        self.rejected, self.fill = rejected, fill
        told = direction(prompt, prompt_file, source_code, target_code)
        self.choice = choice = settled(Choice(listed(model), adapter, told, chat), pair)
        runtime: Runtime
        if choice.adapter:
            runtime = EngineRuntime(choice.names, "infill", pair, choose_device(device), numerics)
            self.adapted = runtime.members
        else:
            runtime = any_runtime(choice.names, pair, choose_device(device), numerics, choice.direction, choice.chat)
            self.adapted, self.reuses_encoding = [], True
        super().__init__(runtime, beam, length_penalty, terms, adapt)
        self.fitted = _confidences(choice, self.adapted) if self.caution and confidence == "calibrated" else []
        usual = self.adapted[0].first if self.adapted else None
        # The shipped adapters write the best whole fills, but their base model finds more words worth offering.
        self.leaves_revisions = choice.is_default and not first and bool(self.caution)
        first = first or usual or OWN
        code = code_in(self.adapted[0].prompts[str(pair)]) if first == usual else None  # as in its training
        shared = pair, device, [first], beam, length_penalty
        self.first: NeuralSystem | None = None
        if self.leaves_revisions:
            own = self.caution, rejected, confidence, fill
            self.first = Infill(*shared, *own, numerics=numerics, adapter=False, terms=terms, adapt=adapt)
            self.fitted = self.first.fitted
        elif first != OWN:
            self.first = Prefix(*shared, numerics, code, terms=terms, adapt=adapt)
        self.provenance |= {
            "first": self.first.provenance["models"][0] if self.first else OWN,
            "caution": self.caution,
            "rejected": rejected,
            "confidence": [one.sha256 for one in self.fitted] or "raw",
            "fill": fill,
            **({} if self.adapted else {"adapter": False}),
            **({"revisions": "first"} if self.leaves_revisions else {}),
        }

    @staticmethod
    def earlier_defaults(provenance: Mapping[str, Any]) -> dict[str, Any]:
        """The shipped adapters used to answer revisions themselves, and a study that began so goes on so."""
        return {} if {"adapter", "revisions"} & provenance.keys() else {"adapter": True}

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        if not self.first:
            return super().respond(requests)
        plain = [
            _needs_no_infilling(one) or (self.leaves_revisions and _is_judged(one) and not asks_for_word(one))
            for one in requests
        ]
        translated = iter(self.first.respond(list(compress(requests, plain))))
        filled = iter(super().respond(list(compress(requests, map(not_, plain)))))
        return [next(translated if is_plain else filled) for is_plain in plain]

    def learn(self, request: Request, accepted: str) -> None:
        super().learn(request, accepted)
        if self.first:
            self.first.learn(request, accepted)

    def plan(self, request: Request) -> Job | Response:
        if asks_for_word(request):
            return completed_word(request, self.first or self, self, self.adapted[0] if self.adapted else None)
        judged = _is_judged(request)
        if (request.template.kept or not judged) and (simple := self.without_constraints(request)):
            return simple
        history = request.history if judged and self.rejected != "ignore" else ()
        rejected = rejections(history, with_neighbours_joined(request.template))
        steering = Steering(avoids=self.rejected == "avoid", doubts=judged and self.weighs_removed_words)
        if self.adapted:
            limit = self.limit(request) + request.template.blanks
            rule = AdapterRule(self.vocabulary, request.template, limit, rejected, steering)
            tokens = infilling_input(self.adapted[0], request.source, str(request.pair), rule.shown)
            answer = partial(self._with_adapter, request, rejected, rule) if judged else best_as(rule.text)
            return Job((tokens,), rule, answer)
        if judged and len(request.template.kept) <= MOST_BLANKS:
            return self._blank_by_blank(request, rejected, steering)
        return self.constrained(request)

    @property
    def weighs_removed_words(self) -> bool:
        return bool(self.fitted) and all(REMOVED in one.weights for one in self.fitted)

    def confidences(self, findings: Findings) -> list[float]:
        """For each candidate of each blank."""
        if not self.fitted:
            return [min(evidence.mass, 1.0) for words in findings.candidates for evidence in words.values()]
        described = list(describe(findings))
        return [fmean(each) for each in zip(*(one.of(described) for one in self.fitted), strict=True)]

    def _with_adapter(
        self, request: Request, rejected: Sequence[Rejected], rule: AdapterRule, finished: list[Hypothesis]
    ) -> Response:
        plain = best_as(rule.text)(finished)
        if plain.error:
            return plain
        return self._offer(rule, Findings(request, rule.gaps, rule.fills(finished[0]), rejected), dict(plain.details))

    def _blank_by_blank(self, request: Request, rejected: Sequence[Rejected], steering: Steering) -> Job:
        layout = BlankRule(self.vocabulary, request.template, self.limit(request))
        lacking = _TOKENS_FOR_ONE * len(self.vocabulary.encode_source(request.source)) - layout.given_length
        searches = BlankByBlank(layout, rejected, steering, lacking)

        def further(job: Job) -> Job | None:
            rule = searches.further()
            return replace(job, rule=rule) if rule else None

        def answer(_: list[Hypothesis]) -> Response:
            if not searches.is_done:
                return best_as(layout.text)([])
            return self._offer(layout, Findings(request, searches.gaps, searches.fills, rejected), {})

        return Job((self.source_input(request),), searches.rule, answer, further=further)

    def _offer(self, layout: BlankRule, findings: Findings, details: dict[str, Any]) -> Response:
        builder = layout.written(self._worthwhile(findings))
        holes = builder.holes()
        return Response(builder.finish(), details | ({"holes": holes} if holes else {}))

    def _worthwhile(self, findings: Findings) -> list[Pieces]:
        if not self.caution:
            return list(map(without_rejected, findings.gaps, findings.likeliest))
        confidences = iter(self.confidences(findings))
        savings = [
            {word: expected_saving(next(confidences), one.characters, self.caution) for word, one in words.items()}
            for words in findings.candidates
        ]
        return list(map(partial(best_offer, choose=self.fill == "saving"), findings.gaps, findings.likeliest, savings))


def _confidences(choice: Choice, adapted: Sequence[Model]) -> list[Confidence]:
    if choice.confidence or not adapted:
        return [choice.confidence or ConfidenceFile.read(GENERAL).confidence]
    fitted = [member.confidence for member in adapted if member.confidence]
    if len(fitted) < len(adapted):
        raise InputError("This infill model has no confidence: add confidence=raw, or let its training fit one.")
    return fitted


def _is_judged(request: Request) -> bool:
    """Whether the template is an editor's verdict on an earlier response."""
    revised = any(past.text for past in request.history) and bool(request.template.blanks or request.template.kept)
    return revised and not reads_only_prefixes(request.history, request.template)


def _needs_no_infilling(request: Request) -> bool:
    if asks_for_continuation(request):
        return True
    return reads_only_prefixes(request.history, request.template) or not (request.template.kept or _is_judged(request))
