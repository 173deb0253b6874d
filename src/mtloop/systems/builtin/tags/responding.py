"""Takes the placeholders out of requests, and puts them into the responses."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from mtloop.harness.core.protocol import ALTERNATIVES, Request, Response, Round
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.tags import are_intact, mended, placeholders, split_at_placeholders, without_placeholders
from mtloop.harness.core.template import Template
from mtloop.systems.builtin.tags.placement import bare_template, placed
from mtloop.systems.builtin.tags.projection import projected

MAX_TAGS = 500  # placing them takes time by their square
_MOST_STRETCHES = 40  # between placeholders, for each to be translated alone

Respond = Callable[[Sequence[Request]], list[Response]]


def respond_with_tags(respond: Respond, requests: Sequence[Request]) -> list[Response]:
    """`respond` sees no placeholder of a request that has `tags`."""
    if not any(request.tags for request in requests):
        return respond(requests)
    bare = [_bare_request(request) if request.tags else request for request in requests]
    stretches = [_stretches(request) for request in requests]
    answers = iter(respond([*(one for one in bare if one.source), *(one for each in stretches for one in each)]))
    responses = [next(answers) if one.source else _only_kept(one.template) for one in bare]
    return [
        _tagged(response, request, _guide(request, [next(answers).text for _ in each])) if request.tags else response
        for request, response, each in zip(requests, responses, stretches, strict=True)
    ]


def with_own_tags(text: str, request: Request) -> str:
    """A translation that was made for another source, such as a memory's match, with the placeholders of this one."""
    if not request.tags:  # only where tags are kept does a text have placeholders
        return without_placeholders(text) if request.template.words.tagged else text
    if len(request.tags) > MAX_TAGS:
        return mended(text, request.source)
    return _with_tags(text, replace(request, template=Template()), text)


def _bare_request(request: Request) -> Request:
    bare = without_placeholders
    return replace(
        request,
        source=bare(request.source),
        template=bare_template(request.template),
        draft=request.draft and bare(request.draft),
        history=tuple(map(_bare_round, request.history)),
        context=tuple(replace(one, source=bare(one.source), target=bare(one.target)) for one in request.context),
        matches=tuple(replace(one, source=bare(one.source), target=bare(one.target)) for one in request.matches),
        tags=(),
    )


def _bare_round(past: Round) -> Round:
    """Whether all of a revision was sent or only its prefix tells how the editor works, so that stays as it was."""
    template, revision = bare_template(past.template), past.revision
    if past.revision:
        revision = Revision(
            replace(span, old=span.old and _without_tags(span.old), new=_without_tags(span.new))
            for span in past.revision.spans
        )
        if past.template == past.revision.template:
            template = revision.template
        elif past.template == past.revision.template.prefix():
            template = revision.template.prefix()
    return replace(past, revision=revision, template=template, text=past.text and without_placeholders(past.text))


def _without_tags(span: str) -> str:
    """It keeps its outer spaces."""
    return without_placeholders(f"a{span}a")[1:-1]


def _only_kept(template: Template) -> Response:
    return Response(" ".join(part.text for part in template.kept))


def _missing(request: Request) -> list[str]:
    """A suggestion at the caret is no whole translation, and lacks none."""
    kept = Counter(tag for part in request.template.kept for tag in placeholders(part.text))
    return [] if request.next_words else list((Counter(request.tags) - kept).elements())


def _stretches(request: Request) -> list[Request]:
    """The source's text between placeholders, if their translations are needed to tell where the placeholders go."""
    texts = [text.strip() for text in split_at_placeholders(request.source)[::2] if _has_words(text)]
    if not _missing(request) or request.draft is not None or request.history or not 1 < len(texts) <= _MOST_STRETCHES:
        return []
    return [
        Request(
            source=text,
            pair=request.pair,
            terms=tuple(term for term in request.terms if term.source.casefold() in text.casefold()),
        )
        for text in texts
    ]


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _guide(request: Request, translations: Sequence[str]) -> str:
    """A text in the target language that has the placeholders: the draft, the first response, or one made of pieces."""
    if not translations:
        return request.draft or next((past.text for past in request.history if past.text), "")
    pieces, translated = split_at_placeholders(request.source), iter(translations)
    for at, piece in enumerate(pieces):
        if _has_words(piece):
            text = without_placeholders(next(translated))
            text = text if piece.rstrip()[-1] in ".!?:" else text.rstrip(".!?:")  # a model ends what it begins
            pieces[at] = piece.replace(piece.strip(), text)
    return "".join(pieces)


def _tagged(response: Response, request: Request, guide: str) -> Response:
    if len(request.tags) > MAX_TAGS:
        return Response(error=f"The source has {len(request.tags):,} tags, and a built-in system takes {MAX_TAGS}.")
    if response.error is not None:
        return response
    text, details = _with_tags(response.text, request, guide), dict(response.details)
    if others := details.get(ALTERNATIVES):
        details[ALTERNATIVES] = [_with_tags(other, request, guide) for other in others]
    if holes := details.get("holes"):
        details["holes"] = _moved(holes, response.text, text)
    return Response(text, details)


def _with_tags(text: str, request: Request, guide: str) -> str:
    source, template, text = request.source, request.template, without_placeholders(text)
    if not template and not request.next_words and text == without_placeholders(guide) and are_intact(guide, source):
        return guide
    offsets = projected(source, text, source) | projected(guide, text, source) | _copied(source, text)
    return placed(text, template, source, offsets, _missing(request))


def _copied(source: str, text: str) -> dict[str, int]:
    """The offsets of each pair whose words were not translated, as with a name or a command."""
    offsets = {}
    pieces = split_at_placeholders(source)
    for opening, inside, closing in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
        template = Template([None, inside, None])
        if closing == f"</{opening[1:]}" and inside.strip() and text.count(inside.strip()) == 1:
            for span in template.locate(text) or ():
                offsets[opening], offsets[closing] = span
    return offsets


def _moved(holes: Sequence[int], bare: str, text: str) -> list[int]:
    """Each stays behind the same word."""
    ends, offset = [0], 0
    for at, piece in enumerate(split_at_placeholders(text)):
        ends += [] if at % 2 else [offset + end for end, one in enumerate(piece, 1) if not one.isspace()]
        offset += len(piece)
    return [ends[min(len("".join(bare[:hole].split())), len(ends) - 1)] for hole in holes]
