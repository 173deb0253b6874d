"""The kind `ape` (Junczys-Dowmunt and Grundkiewicz 2018, section 3.2)."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated

from pydantic import Field

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.systems.builtin.draft import NO_DRAFT
from mtloop.systems.builtin.neural import Beam, Job, NeuralSystem
from mtloop.systems.model.inputs import MaskedText, post_editing_inputs
from mtloop.systems.model.network import Padded
from mtloop.systems.search.beam import at_first_doubt
from mtloop.systems.search.rule import Hypothesis, PlainRule
from mtloop.systems.search.stepper import Stepper


class Ape(NeuralSystem):
    """A dual-source Transformer that corrects a draft."""

    uses = "draft"
    trained_as = "ape"

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        margin: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None,  # nats; by default the model's own
        numerics: Numerics = EXACT,
    ) -> None:
        super().__init__(pair, device, model, beam, length_penalty=0, numerics=numerics)
        self.margin = fmean(member.margin for member in self.models) if margin is None else margin
        self.provenance["margin"] = self.margin

    def plan(self, request: Request) -> Job | Response:
        if (draft := request.draft) is None:
            return NO_DRAFT
        vocabulary = self.model.vocabulary
        masked = MaskedText.of(draft, vocabulary)
        limit = max(self.limit(request), len(masked.tokens) + 10)
        rule = PlainRule(vocabulary.end, limit, [vocabulary.unknown] if masked.hidden else [])

        def answer(finished: list[Hypothesis]) -> Response:
            for edit in finished:
                if list(edit.tokens[:-1]) == masked.tokens:
                    break
                if (text := masked.restore(edit.tokens[:-1], vocabulary)) is not None:
                    gain = edit.score - (rule.floor - self.margin)
                    return Response(" ".join(filter(None, text.split(" "))), {"gain": round(gain, 3)})
            return Response(draft)

        return Job(post_editing_inputs(self.model, request.source, str(request.pair), masked), rule, answer)

    def openings(self, stepper: Stepper, jobs: Sequence[Job]) -> Sequence[Hypothesis | None]:
        """Scoring the draft first lets the search begin late, and give up as soon as no edit can beat it."""
        drafts = Padded.of([job.inputs[0] for job in jobs], self.device)
        return at_first_doubt(stepper, [job.rule for job in jobs], drafts, self.margin, self.model.vocabulary.start)
