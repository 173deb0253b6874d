"""The kind `bitiimt` (Xiao et al. 2022, section 3)."""

from mtloop.harness.core.protocol import Request, Response
from mtloop.systems.builtin.neural import TrainedSystem, best_as
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.model.inputs import infilling_input
from mtloop.systems.search.blanks import BlankRule


class Bitiimt(TrainedSystem):
    """Reads the template, and writes only the fills."""

    uses = "template"
    trained_as = "bitiimt"

    def plan(self, request: Request) -> Job | Response:
        if simple := self.without_constraints(request):
            return simple
        rule = BlankRule(self.model.vocabulary, request.template, self.limit(request) + request.template.blanks)
        if not any(rule.shown):  # only half-typed words are kept, so there is no template to read
            return self.constrained(request)
        tokens = infilling_input(self.model, request.source, str(request.pair), rule.shown)
        return Job((tokens,), rule, best_as(rule.text))
