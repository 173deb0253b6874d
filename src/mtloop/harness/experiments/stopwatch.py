"""Times a system for a benchmark, where a batch has a time too."""

from collections.abc import Sequence
from dataclasses import replace

from mtloop.harness.core.loop import ask_once, failure
from mtloop.harness.core.protocol import UNTIMED, Request, Response, System, uses_of

SHARE = "share_ms"  # a key of Response.details: this response's part of the time that its batch took
ROLE = "bench"  # a key of an arm's provenance


class Stopwatch:
    def __init__(self, system: System, name: str, batch: int, peer: bool) -> None:
        self.system, self.name, self.batch = system, name, batch
        self.uses = uses_of(system)
        self.needs_raw_text = getattr(system, "needs_raw_text", False)
        self.provenance = dict(getattr(system, "provenance", {})) | {ROLE: {"peer": peer, "batch": batch}}

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        portions = (requests[start : start + self.batch] for start in range(0, len(requests), self.batch))
        return [response for portion in portions for response in self._timed(portion)]

    def _timed(self, requests: Sequence[Request]) -> list[Response]:
        try:
            responses, ms = ask_once(self.system, requests)
        except Exception as error:  # asked again one by one, they would pass for a batch
            return [failure(error)] * len(requests)
        return [
            one
            if one.error or one.details.get(UNTIMED)
            else replace(one, details={**one.details, SHARE: ms / len(requests)})
            for one in responses
        ]
