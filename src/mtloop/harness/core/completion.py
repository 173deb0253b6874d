"""Suggestions at the caret: what a request of `next_words` asks for, and how any system's answer is cut down to it.

The caret is at the end of a template's open part or, if there is none, at its first blank.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import ALTERNATIVES, Request, Response, Uses, template_for
from mtloop.harness.core.spacing import join, separate
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import ends_in_run

USUAL_NEXT_WORDS, USUAL_ALTERNATIVES = 3, 2  # what a study asks for by default, and so what the benchmark times
MAX_NEXT_WORDS = 50
MAX_ALTERNATIVES = 10
_WORDS_LOOKED_UP = 4  # before the caret, to find its place in a translation that was made without the template


def at_caret(left: str, right: str = "") -> Template:
    """The template of someone who types between `left` and `right`."""
    return Template([Kept(left, open=ends_in_run(left)), None, right])


def suggestion(template: Template, text: str) -> str:
    """What `text` adds at the caret, with its leading space if it has one. Nothing if it does not match."""
    if (spans := template.locate(text)) is None or not _has_caret(template):
        return ""
    before = sum(part is not None for part in _sides(template)[0])
    start = spans[before - 1][1] if before else len(text) - len(text.lstrip())
    return text[start : spans[before][0] if before < len(spans) else len(text)].rstrip()


def suggestions(template: Template, response: Response) -> list[str]:
    """That of the response and then those of its alternatives. None is empty, and no two are the same."""
    found = (suggestion(template, text) for text in (response.text, *_alternatives(response)))
    return [] if response.error is not None else [one for one in dict.fromkeys(found) if one]


def suggesting(template: Template, added: str) -> str:
    """The template's kept text with `added` at the caret: the reverse of `suggestion`."""
    left, right = _sides(template)
    text, boundaries = "", []
    for place, part in enumerate([*left, *right] or [None]):
        text += added if place == len(left) else ""
        if part:
            text = join(text, part.text)
            boundaries += [len(text) - len(part.text), *([] if part.open else [len(text)])]
    return separate(text + (added if left and not right else ""), boundaries, template.words).strip()


def typed_before(template: Template) -> Kept | None:
    """The kept part that ends at the caret."""
    return (_sides(template)[0] or [None])[-1]


def follows_all_typed(template: Template) -> bool:
    """Whether the text up to the caret is all known, so that it can be continued."""
    return _has_caret(template) and None not in _sides(template)[0]


def first_words(template: Template, added: str, count: int) -> str:
    """`added` up to the end of its first `count` words. The rest of a half-typed word is one."""
    before, after = typed_before(template), _sides(template)[1]
    tail = before.text if before else ""
    spans = [(start, end) for start, end in template.words.spans(tail + added) if end > len(tail)]
    if template and after[:1] != (None,):  # with no blank at the caret, there is room only to finish the word
        spans = [(start, end) for start, end in spans if start < len(tail)]
    return added[: spans[:count][-1][1] - len(tail)] if spans else ""


def short_of_right_text(template: Template, added: str) -> str:
    """`added`, which was written without a look past the caret, up to where it repeats the word that stands there."""
    before, after = typed_before(template), next(filter(None, _sides(template)[1]), None)
    if after is None:
        return added
    tail, following = before.text if before else "", template.words.split(after.text)[0]
    for start, end in template.words.spans(tail + added):
        if start >= len(tail) and (tail + added)[start:end] == following:
            return added[: start - len(tail)].rstrip()
    return added


def as_sent(request: Request, uses: Uses) -> Request:
    """A system that cannot be shown the caret is asked for a whole translation."""
    if request.next_words is None:
        return request
    if not (0 < request.next_words <= MAX_NEXT_WORDS and 0 <= request.alternatives <= MAX_ALTERNATIVES):
        raise InputError(f"Ask for 1 to {MAX_NEXT_WORDS} next_words, and for 0 to {MAX_ALTERNATIVES} alternatives.")
    template = template_for(uses, request.template)
    if uses == "template" or (uses == "prefix" and follows_all_typed(request.template)):
        return replace(request, template=template)
    return replace(request, template=Template(), next_words=None, alternatives=0)


def cut_short(response: Response, request: Request, sent: Request) -> Response:
    """The response to `sent`, as one to `request`. One that breaks its template is left as it came."""
    if request.next_words is None or response.error is not None or not sent.template.matches(response.text):
        return response
    template, texts = request.template, []
    for text in filter(sent.template.matches, (response.text, *_alternatives(response))):
        added = _looked_up(template, text) if sent.next_words is None else suggestion(sent.template, text)
        added = added if sent.template == template else short_of_right_text(template, added)
        texts.append(suggesting(template, first_words(template, added, request.next_words)))
    best, *others = dict.fromkeys(texts)
    details = {key: value for key, value in response.details.items() if key not in (ALTERNATIVES, "holes")}
    others = others[: request.alternatives]
    return Response(best, details | ({ALTERNATIVES: others} if others else {}))


def rewritten(response: Response, rewrite: Callable[[str], str]) -> Response:
    """Its text and its alternatives alike."""
    others = list(map(rewrite, _alternatives(response)))
    return Response(rewrite(response.text), {**response.details, **({ALTERNATIVES: others} if others else {})})


def _looked_up(template: Template, translation: str) -> str:
    """What follows, in a free translation, the most words that also stand before the caret."""
    before = typed_before(template)
    if before is None:
        return translation.strip() if follows_all_typed(template) else ""
    starts = [start for start, _ in template.words.spans(before.text)]
    for start in dict.fromkeys([0, *starts[-_WORDS_LOOKED_UP:]]):
        added = suggestion(Template([None, Kept(before.text[start:], True), None], template.rule), translation)
        if added and Template([before, None], template.rule).matches(before.text + added):
            return added
    return ""


def _has_caret(template: Template) -> bool:
    return not template or any(part is None or part.open for part in template)


def _sides(template: Template) -> tuple[Sequence[Kept | None], Sequence[Kept | None]]:
    """The parts before the caret, and those after it."""
    parts = template.parts
    first_blank = parts.index(None) if None in parts else len(parts)
    caret = next((place for place, part in enumerate(parts, 1) if part and part.open), first_blank)
    return parts[:caret], parts[caret:]


def _alternatives(response: Response) -> list[str]:
    given = response.details.get(ALTERNATIVES)
    return [text for text in given if isinstance(text, str)] if isinstance(given, list | tuple) else []
