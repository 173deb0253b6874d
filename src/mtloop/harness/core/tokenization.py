"""Lets a system that needs raw text work on Moses-tokenized data. Only spaces change, so no character is lost."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Term, Unit
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW

_Entry = TypeVar("_Entry", bound=Unit | Term)

log = logging.getLogger(__name__)


def to_raw(request: Request) -> Request:
    language = request.pair.target
    history = tuple(
        replace(
            past,
            template=_raw_template(past.template, language),
            text=past.text and detokenize(past.text, language),
        )
        for past in request.history
    )
    return replace(
        request,
        source=detokenize(request.source, request.pair.source),
        template=_raw_template(request.template, language),
        draft=request.draft and detokenize(request.draft, language),
        history=history,
        context=_raw_entries(request.context, request.pair),
        terms=_raw_entries(request.terms, request.pair),
        matches=_raw_entries(request.matches, request.pair),
    )


def to_tokenized(text: str, request: Request, raw: Request) -> str:
    """The answer to `raw` as one to `request`. Kept parts and unedited draft keep the tokenization they came with."""
    if request.draft is not None and text == raw.draft:
        return request.draft
    tokenized = tokenize(text, request.pair.target)
    if request.draft:
        tokenized = respace(tokenized, like=request.draft)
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


def warn_if_tokenized(lines: Sequence[str], name: str) -> None:
    """Text looks tokenized if most of its final full stops stand apart from their word."""
    ended = [line for line in lines if line.endswith(".")]
    if 2 * sum(line.endswith(" .") for line in ended) > len(ended):
        log.warning("%s looks tokenized: if it is, add --tokenized.", name)


def tokenize(text: str, language: str) -> str:
    if language in ("zh", "ja"):
        return " ".join(RAW.split(text))
    return _only_respaced(text, _tokenizer(language).tokenize(text, escape=False, return_str=True))


def detokenize(text: str, language: str) -> str:
    return _only_respaced(text, _detokenizer(language).detokenize(text.split(), unescape=False))


def respace(text: str, like: str) -> str:
    """`text`, spaced as `like` is between any two words that are neighbours in both."""
    ours, theirs = RAW.spans(text), RAW.spans(like)
    partner = dict(common_words(RAW.split(text), RAW.split(like)))
    pieces = []
    for at, (start, end) in enumerate(ours):
        if at and at in partner and partner.get(at - 1) == partner[at] - 1:
            pieces.append(like[theirs[partner[at] - 1][1] : theirs[partner[at]][0]])
        elif at:
            pieces.append(text[ours[at - 1][1] : start])
        pieces.append(text[start:end])
    return "".join(pieces)


def _raw_entries(entries: Sequence[_Entry], pair: Pair) -> tuple[_Entry, ...]:
    return tuple(
        replace(one, source=detokenize(one.source, pair.source), target=detokenize(one.target, pair.target))
        for one in entries
    )


def _raw_template(template: Template, language: str) -> Template:
    return Template(part and Kept(detokenize(part.text, language), part.open) for part in template)


def _only_respaced(text: str, converted: str) -> str:
    """Moses drops control characters, and rewrites text that looks like its own markers."""
    return converted if "".join(converted.split()) == "".join(text.split()) else respace(text, like=converted)


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer  # slow to import, and only tokenized data needs it

    return MosesTokenizer(language)


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
