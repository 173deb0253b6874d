"""The kind `infill`: infilling that knows what the editor has rejected, and offers only what is likely to pay."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from operator import not_
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.systems.builtin.infill.exploration import Evidence, ExplorationRule, Word, candidates
from mtloop.systems.builtin.infill.features import describe
from mtloop.systems.builtin.infill.offers import Pieces, best_offer, expected_saving, without
from mtloop.systems.builtin.infill.rejections import reads_only_prefixes
from mtloop.systems.builtin.neural import Beam, LengthPenalty, TrainedSystem, best_as
from mtloop.systems.builtin.prefix import Prefix
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.builtin.suggestions import asks_for_continuation
from mtloop.systems.model.dictionary import code_in
from mtloop.systems.model.inputs import infilling_input
from mtloop.systems.search.rule import Hypothesis

CAUTION = 1.0
OWN = "own"

Found = Sequence[Mapping[Word, Evidence]]  # for each blank


class Infill(TrainedSystem):
    """Fills blanks without the words that were rejected there, and leaves out those that it doubts."""

    uses = "template"
    trained_as = "infill"

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        caution: Annotated[float, Field(ge=0, allow_inf_nan=False)] = CAUTION,
        rejected: Literal["avoid", "drop", "ignore"] = "avoid",
        confidence: Literal["calibrated", "raw"] = "calibrated",
        fill: Literal["saving", "likeliest"] = "saving",
        first: str | None = None,
        numerics: Numerics = EXACT,
    ) -> None:
        super().__init__(pair, device, model, beam, length_penalty, numerics)
        self.caution, self.rejected, self.fill = caution, rejected, fill
        fitted = [member.confidence for member in self.models] if caution and confidence == "calibrated" else []
        self.fitted = [one for one in fitted if one]
        if len(self.fitted) < len(fitted):
            raise InputError("This infill model has no confidence: add confidence=raw, or let its training fit one.")
        first = first or self.model.first or OWN
        code = code_in(self.model.prompts[str(pair)]) if first == self.model.first else None  # as in its training
        self.first = None if first == OWN else Prefix(pair, device, [first], beam, length_penalty, numerics, code)
        self.provenance |= {
            "first": self.first.provenance["models"][0] if self.first else OWN,
            "caution": caution,
            "rejected": rejected,
            "confidence": [one.sha256 for one in self.fitted] or "raw",
            "fill": fill,
        }

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        if not self.first:
            return super().respond(requests)
        plain = list(map(_needs_no_infilling, requests))
        translated = iter(self.first.respond(list(compress(requests, plain))))
        filled = iter(super().respond(list(compress(requests, map(not_, plain)))))
        return [next(translated if is_plain else filled) for is_plain in plain]

    def plan(self, request: Request) -> Job | Response:
        judged = _is_judged(request)
        if (request.template.kept or not judged) and (simple := self.without_constraints(request)):
            return simple
        history = request.history if judged and self.rejected != "ignore" else ()
        limit = self.limit(request) + request.template.blanks
        rule = ExplorationRule(self.model.vocabulary, request.template, limit, history, steer=self.rejected == "avoid")
        tokens = infilling_input(self.model, request.source, str(request.pair), rule.shown)
        return Job((tokens,), rule, partial(self._offer, request, rule) if judged else best_as(rule.text))

    def confidences(
        self, request: Request, rule: ExplorationRule, found: Found, likeliest: Sequence[str]
    ) -> list[float]:
        """For each word of each blank."""
        if not self.fitted:
            return [min(evidence.mass, 1.0) for words in found for evidence in words.values()]
        described = list(describe(request, rule, found, likeliest))
        return [fmean(each) for each in zip(*(one.of(described) for one in self.fitted), strict=True)]

    def _offer(self, request: Request, rule: ExplorationRule, finished: list[Hypothesis]) -> Response:
        plain = best_as(rule.text)(finished)
        if plain.error:
            return plain
        likeliest = rule.fills(finished[0])
        builder = rule.written(self._worthwhile(request, rule, likeliest))
        holes = builder.holes()
        return Response(builder.finish(), {**plain.details, **({"holes": holes} if holes else {})})

    def _worthwhile(self, request: Request, rule: ExplorationRule, likeliest: Sequence[str]) -> list[Pieces]:
        if not self.caution:
            return [without(rule, blank, fill, rule.rejected[blank]) for blank, fill in enumerate(likeliest)]
        found = [candidates(rule, blank) for blank in range(len(likeliest))]
        confidences = iter(self.confidences(request, rule, found, likeliest))
        savings = [
            {word: expected_saving(next(confidences), one.characters, self.caution) for word, one in words.items()}
            for words in found
        ]
        return [
            best_offer(rule, blank, fill, savings[blank], choose=self.fill == "saving")
            for blank, fill in enumerate(likeliest)
        ]


def _is_judged(request: Request) -> bool:
    """Whether the template is an editor's verdict on an earlier response."""
    revised = any(past.text for past in request.history) and bool(request.template.blanks or request.template.kept)
    return revised and not reads_only_prefixes(request.history, request.template)


def _needs_no_infilling(request: Request) -> bool:
    if asks_for_continuation(request):
        return True
    return reads_only_prefixes(request.history, request.template) or not (request.template.kept or _is_judged(request))
