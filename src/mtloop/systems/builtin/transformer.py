"""The kind `transformer`."""

from mtloop.harness.core.protocol import Request
from mtloop.systems.builtin.neural import AnyModelSystem
from mtloop.systems.builtin.runtime import Job


class Transformer(AnyModelSystem):
    """Translates once: the baseline of plain post-editing."""

    uses = "source"

    def plan(self, request: Request) -> Job:
        return self.translation(request)
