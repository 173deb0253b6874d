"""The kind `memory`."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import (
    EXACT,
    Numerics,
    Request,
    Response,
    Uses,
    close,
    teach,
    uses_of,
)
from mtloop.harness.data.aids.memory import LEAST_SIMILARITY
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.systems.builtin.tags.responding import with_own_tags


class Memory:
    """Offers the memory's best match if it is close enough, as a CAT tool does, and otherwise another system's text."""

    uses: Uses = "source"  # until the other system is loaded
    needs_matches = True

    def __init__(
        self,
        pair: Pair,
        device: str = "auto",
        numerics: Numerics = EXACT,
        threshold: Annotated[float, Field(ge=LEAST_SIMILARITY, le=1)] = 0.8,
        otherwise: str = "transformer",
    ) -> None:
        self._threshold, self._other = threshold, NamedSystem.parse(otherwise).load(pair, device, numerics)
        self.uses, self.needs_raw_text = uses_of(self._other), getattr(self._other, "needs_raw_text", False)
        self.provenance: dict[str, Any] = {
            **getattr(self._other, "provenance", {}),
            "memory": {"threshold": threshold, "otherwise": otherwise},
        }
        if hasattr(self._other, "expect_segments"):  # it answers by position, and must check the data's length
            self.expect_segments = self._other.expect_segments
        if hasattr(self._other, "drop_canaries"):
            self.drop_canaries = self._other.drop_canaries

    def respond(self, requests: Sequence[Request]) -> list[Response | str]:
        offers = [self._offer(request) for request in requests]
        left = [request for request, offer in zip(requests, offers, strict=True) if offer is None]
        others = iter(self._other.respond(left) if left else ())
        return [offer or next(others) for offer in offers]

    def learn(self, request: Request, accepted: str) -> None:
        teach(self._other, request, accepted)

    def close(self) -> None:
        close(self._other)

    def _offer(self, request: Request) -> Response | None:
        """A match is only ever the first response: it cannot follow a template."""
        best = max(request.matches, key=lambda match: match.similarity, default=None)
        if best is None or best.similarity < self._threshold or request.history or request.template.kept:
            return None
        return Response(with_own_tags(best.target, request), {"match": best.similarity})
