"""The kind `ape` (Junczys-Dowmunt and Grundkiewicz 2018, section 3.2)."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.draft import NO_DRAFT
from mtloop.systems.builtin.neural import Beam, TrainedSystem
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.model.inputs import MaskedText, post_editing_inputs
from mtloop.systems.model.network import Padded
from mtloop.systems.search.beam import at_first_doubt
from mtloop.systems.search.rule import Hypothesis, PlainRule
from mtloop.systems.search.stepper import Stepper

_REPETITION = re.compile(r"(.+?)\1{3,}")  # the same text four times in a row, or more
_SHORTEST_REPETITION = 8  # characters, so that the zeros of a million are none


class Ape(TrainedSystem):
    """A dual-source Transformer that corrects a draft, or leaves it alone where it cannot be trusted.

    Outside its domain a post-editor translates afresh, and is sure of itself. So a margin alone does not stop it.
    """

    uses = "draft"
    trained_as = "ape"

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        margin: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None,  # nats; by default the model's own
        max_changes: Annotated[int, Field(ge=1)] | None = None,  # words; by default the model's own
        domain: Literal["own", "any"] = "own",
        numerics: Numerics = EXACT,
    ) -> None:
        super().__init__(pair, device, model, beam, length_penalty=0, numerics=numerics)
        self.margin = fmean(member.margin for member in self.models) if margin is None else margin
        self.max_changes = max_changes or min(filter(None, (one.max_changes for one in self.models)), default=None)
        self.domains = [member.domain for member in self.models if member.domain and domain == "own"]
        self.provenance["margin"] = self.margin
        if self.max_changes:
            self.provenance["max_changes"] = self.max_changes
        if self.domains:
            self.provenance["domains"] = [one.sha256 for one in self.domains]

    def plan(self, request: Request) -> Job | Response:
        if (draft := request.draft) is None:
            return NO_DRAFT
        vocabulary = self.model.vocabulary
        if not all(vocabulary.encode(request.source) in domain for domain in self.domains):
            return Response(draft, {"declined": "domain"})
        masked = MaskedText.of(draft, vocabulary)
        limit = max(self.limit(request), len(masked.tokens) + 10)
        rule = PlainRule(vocabulary.end, limit, [vocabulary.unknown] if masked.hidden else [])

        def answer(finished: list[Hypothesis]) -> Response:
            for edit in finished:
                if list(edit.tokens[:-1]) == masked.tokens:
                    break
                if (text := masked.restore(edit.tokens[:-1], vocabulary)) is None:
                    continue
                never_ended = len(edit.tokens) > limit
                if never_ended or adds_repetition(text, draft, request.source):
                    return Response(draft, {"declined": "repetition"})
                if self.max_changes and changed_words(draft, text) > self.max_changes:
                    return Response(draft, {"declined": "changes"})
                gain = edit.score - (rule.floor - self.margin)
                return Response(" ".join(filter(None, text.split(" "))), {"gain": round(gain, 3)})
            return Response(draft)

        return Job(post_editing_inputs(self.model, request.source, str(request.pair), masked), rule, answer)

    def openings(self, stepper: Stepper, jobs: Sequence[Job]) -> Sequence[Hypothesis | None]:
        """Scoring the draft first lets the search begin late, and give up as soon as no edit can beat it."""
        drafts = Padded.of([job.inputs[0] for job in jobs], self.runtime.device)
        return at_first_doubt(stepper, [job.rule for job in jobs], drafts, self.margin, self.model.vocabulary.start)


def changed_words(draft: str, correction: str) -> int:
    """The words that a correction takes out or the words that it puts in, whichever are more."""
    before, after = RAW.split(draft), RAW.split(correction)
    return max(len(before), len(after)) - len(common_words(before, after))


def adds_repetition(correction: str, draft: str, source: str) -> bool:
    """Whether a correction repeats itself in a way that neither the draft nor the source does, spaces aside."""
    correction, draft, source = ("".join(text.split()) for text in (correction, draft, source))
    runs = (found[0] for found in _REPETITION.finditer(correction))
    return any(len(run) >= _SHORTEST_REPETITION and run not in draft and run not in source for run in runs)
