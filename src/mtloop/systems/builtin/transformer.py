"""The kind `transformer`."""

from mtloop.harness.core.protocol import Request
from mtloop.systems.builtin.neural import Job, NeuralSystem


class Transformer(NeuralSystem):
    """Translates once: the baseline of plain post-editing."""

    uses = "source"

    def plan(self, request: Request) -> Job:
        return self.translation(request)
