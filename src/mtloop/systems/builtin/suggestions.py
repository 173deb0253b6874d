"""How every built-in kind that takes templates answers a request of `next_words`."""

from mtloop.harness.core.completion import first_words, follows_all_typed, short_of_right_text, suggesting, typed_before
from mtloop.harness.core.protocol import ALTERNATIVES, Request, Response, Uses
from mtloop.systems.builtin.runtime import Job, Runtime
from mtloop.systems.model.caches import DialogueRound
from mtloop.systems.search.kept_text import with_neighbours_joined
from mtloop.systems.search.next_words import NextWordsRule
from mtloop.systems.search.rule import Hypothesis


def asks_for_continuation(request: Request, uses: Uses = "template") -> bool:
    return request.next_words is not None and uses in ("prefix", "template") and follows_all_typed(request.template)


def continuation(runtime: Runtime, request: Request) -> Job:
    """The model reads the source alone, so that what it has read for one key serves the next."""
    template, count = with_neighbours_joined(request.template), request.next_words or 1
    rule = NextWordsRule(runtime.vocabulary, typed_before(template), count, request.alternatives)

    def answer(_: list[Hypothesis]) -> Response:
        if not (found := rule.suggestions()):
            return Response(error="The model's scores are not numbers: its weights are damaged.")
        best, *others = (first_words(template, short_of_right_text(template, one), count) for one in found)
        texts = [suggesting(template, one) for one in dict.fromkeys(others) if best and one and one != best]
        return Response(suggesting(template, best), {ALTERNATIVES: texts} if texts else {})

    is_first = not (request.history or template.kept)
    turn = None if request.dialogue is None else DialogueRound(request.dialogue, is_first)
    return Job((runtime.source_input(request),), rule, answer, turn)
