"""The kind `lcd`: the baseline that Xiao et al. 2022 call LCDIMT."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response
from mtloop.systems.builtin.neural import AnyModelSystem, Beam, LengthPenalty
from mtloop.systems.builtin.runtime import Job


class Lcd(AnyModelSystem):
    """Constrained decoding with dynamic beam allocation."""

    uses = "template"
    reuses_encoding = True

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        model: Sequence[str] = (),
        beam: Beam = 5,
        length_penalty: LengthPenalty = 1,
        order: Literal["template", "free"] = "template",
        numerics: Numerics = EXACT,
        target_code: str | None = None,
        source_code: str | None = None,
        prompt: str | None = None,
        prompt_file: Path | None = None,
        chat: bool = True,
        terms: bool = False,
        adapt: bool = False,
    ) -> None:
        super().__init__(
            pair,
            device,
            model,
            beam,
            length_penalty,
            numerics,
            target_code,
            source_code,
            prompt,
            prompt_file,
            chat,
            terms,
            adapt,
        )
        self.ordered = order == "template"

    def plan(self, request: Request) -> Job | Response:
        return self.without_constraints(request) or self.constrained(request, self.ordered)
