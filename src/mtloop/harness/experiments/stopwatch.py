"""Times a system for a benchmark, where a batch has a time too."""

import time
from collections.abc import Sequence
from dataclasses import replace

from mtloop.harness.protocol import Request, Response, System, uses_of

SHARE = "share_ms"  # a key of Response.details: this response's part of the time that its batch took
ROLE = "bench"  # a key of an arm's provenance


class Stopwatch:
    def __init__(self, system: System, name: str, batch: int, peer: bool) -> None:
        self.system, self.name, self.batch = system, name, batch
        self.uses = uses_of(system)
        self.needs_raw_text = getattr(system, "needs_raw_text", False)
        self.provenance = dict(getattr(system, "provenance", {})) | {ROLE: {"peer": peer, "batch": batch}}

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        responses = []
        for start in range(0, len(requests), self.batch):
            portion, started = requests[start : start + self.batch], time.perf_counter()
            returned = list(self.system.respond(portion))
            share = (time.perf_counter() - started) * 1000 / len(portion)
            whole = (Response(one) if isinstance(one, str) else one for one in returned)
            responses += [replace(one, details={**one.details, SHARE: share}) for one in whole]
        return responses
