"""Lets a system that needs raw text work on tokenized data."""

from dataclasses import replace

from mtloop.harness import moses
from mtloop.harness.protocol import Request
from mtloop.harness.template import Kept, Template


def to_raw(request: Request) -> Request:
    language = request.pair.target
    history = tuple(
        replace(
            past,
            template=_raw_template(past.template, language),
            text=past.text and moses.detokenize(past.text, language),
        )
        for past in request.history
    )
    return replace(
        request,
        source=moses.detokenize(request.source, request.pair.source),
        template=_raw_template(request.template, language),
        draft=request.draft and moses.detokenize(request.draft, language),
        history=history,
    )


def to_tokenized(text: str, request: Request, raw: Request) -> str:
    """The answer to `raw` as one to `request`. Kept parts and unedited draft keep the tokenization they came with."""
    if request.draft is not None and text == raw.draft:
        return request.draft
    tokenized = moses.tokenize(text, request.pair.target)
    if request.draft:
        tokenized = moses.respace(tokenized, like=request.draft)
    if not (spans := raw.template.locate(text)):
        return tokenized
    offsets = [offset for offset, character in enumerate(tokenized) if not character.isspace()]
    pieces, done = [], 0
    for part, (start, end) in zip(request.template.kept, spans, strict=True):
        first, last = (len("".join(text[:offset].split())) for offset in (start, end))
        stop = offsets[last - 1] + 1
        rest_of_word = tokenized[stop:].partition(" ")[0] if part.open else ""
        pieces += [tokenized[done : offsets[first]].strip(), part.text + rest_of_word]
        done = stop + len(rest_of_word)
    return " ".join(piece for piece in [*pieces, tokenized[done:].strip()] if piece)


def _raw_template(template: Template, language: str) -> Template:
    return Template(part and Kept(moses.detokenize(part.text, language), part.open) for part in template)
