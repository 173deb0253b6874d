"""How `infill` finishes a half-typed word whose place in the translation is not known.

It takes the word that its models expect most often: the infilling model between the contexts, and the translating model
anywhere. docs/reference/completion.md says more.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from mtloop.harness.core.completion import follows_all_typed, suggesting, typed_before
from mtloop.harness.core.protocol import ALTERNATIVES, Request, Response
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW, ends_in_run
from mtloop.systems.builtin.neural import NeuralSystem
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.model.inputs import fill_end, infilling_input
from mtloop.systems.model.model import Model
from mtloop.systems.search.rule import PlainRule
from mtloop.systems.search.word_search import WordSearch

_SHORTEST = 4  # characters of a word that is worth asking for
_SURE, _LEAD = 0.3, 2  # a word that is expected so often, and so many times as often as the next, needs no second view
_IN_SOURCE = 0.002  # what a word of the source counts for: it is a guess where the models have none
_REPEATED = 0.4  # the weight of a word that a context holds already


def asks_for_word(request: Request) -> bool:
    """Whether the letters at the caret stand between blanks."""
    template = request.template
    if request.next_words is None or follows_all_typed(template) or not (typed := typed_before(template)):
        return False
    place, is_word = template.parts.index(typed), ends_in_run(typed.text) and len(RAW.spans(f"{typed.text}a")) == 1
    return typed.open and is_word and template.parts[place - 1 : place + 2] == (None, typed, None)


def completed_word(request: Request, translator: NeuralSystem, infiller: NeuralSystem, model: Model | None) -> Response:
    """`model` is the infiller's, if it was trained to read templates."""
    template, typed = request.template, typed_before(request.template)
    assert typed
    letters, place = typed.text, template.parts.index(typed)
    contexts = Template([*template.parts[:place], *template.parts[place + 1 :]])
    expected = Counter[str]()
    if model and contexts.kept:
        tokens = infilling_input(model, request.source, str(request.pair), contexts.parts)
        closers = [fill_end(model.vocabulary, blank) for blank in range(template.parts[:place].count(None))]
        expected.update(_expected(infiller, request, letters, tokens, closers))
    best, second, *_ = *sorted((expected[word] for word in expected if _is_long(letters, word)), reverse=True), 0, 0
    if best <= max(_SURE, _LEAD * second):
        tokens = translator.source_input(request)
        expected.update(_expected(translator, request, letters, tokens, [translator.vocabulary.end]))
    expected.update({word: _IN_SOURCE for word in RAW.split(request.source) if word.startswith(letters)})
    kept = {word for part in contexts.kept for word in RAW.split(part.text)}

    def rank(word: str) -> tuple[bool, float]:
        return _is_long(letters, word), expected[word] * (_REPEATED if word in kept else 1)

    words = sorted((word for word in expected if word != letters), key=rank, reverse=True) or [letters]
    text, *others = (suggesting(template, word[len(letters) :]) for word in words[: 1 + request.alternatives])
    return Response(text, {ALTERNATIVES: others} if others else {})


def _expected(
    system: NeuralSystem, request: Request, letters: str, tokens: list[int], closers: Sequence[int]
) -> dict[str, float]:
    search = WordSearch(system.vocabulary, system.search.masks, letters, partial(_is_long, letters))
    rule = PlainRule(system.vocabulary.end, 0)
    rule.spelled = search.spelled  # all that a stepper needs of a job is its input, and what no shortlist may hide
    stepper = system.runtime.stepper([Job((tokens,), rule, lambda _: Response())])
    return search.expected(stepper, closers, system.limit(request))


def _is_long(letters: str, word: str) -> bool:
    """Someone who asks is taken to want a word of which at least half is still to be typed."""
    return len(word) >= max(_SHORTEST, 2 * len(letters))
