"""The kind `prefix` (Knowles and Koehn 2016, section 3)."""

from dataclasses import replace

from mtloop.harness.core.protocol import Request, Response
from mtloop.systems.builtin.neural import AnyModelSystem, best_as
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.search.constrained import ConstrainedRule


class Prefix(AnyModelSystem):
    """Completes the text before the first blank."""

    uses = "prefix"
    reuses_encoding = True

    def plan(self, request: Request) -> Job | Response:
        request = replace(request, template=request.template.prefix())
        if simple := self.without_constraints(request):
            return simple
        rule = ConstrainedRule(self.vocabulary, request.template, self.limit(request), ordered=True)
        return Job((self.source_input(request),), rule, best_as(rule.text))
