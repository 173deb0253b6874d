"""The kind `prefix` (Knowles and Koehn 2016, section 3)."""

from dataclasses import replace

from mtloop.harness.core.protocol import Request, Response
from mtloop.systems.builtin.neural import AnyModelSystem
from mtloop.systems.builtin.runtime import Job


class Prefix(AnyModelSystem):
    """Completes the text before the first blank."""

    uses = "prefix"
    reuses_encoding = True

    def plan(self, request: Request) -> Job | Response:
        request = replace(request, template=request.template.prefix())
        return self.without_constraints(request) or self.constrained(request)
