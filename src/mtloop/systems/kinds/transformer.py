"""The kind `transformer`."""

from mtloop.harness.protocol import Request
from mtloop.systems.kinds.neural import Job, Neural


class Transformer(Neural):
    """Translates once, and its editor finishes unaided: plain post-editing."""

    uses = "source"

    def plan(self, request: Request) -> Job:
        return self.translation(request)
