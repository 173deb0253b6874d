"""The wire form: requests and responses as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, TextIO

from pydantic import BaseModel, Field, ValidationError

from mtloop.harness.core.completion import MAX_ALTERNATIVES, MAX_NEXT_WORDS
from mtloop.harness.core.errors import InputError, explain
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Match, Request, Response, Round, Term, Unit
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.template import Template

MAX_MESSAGE_BYTES = 16 * 2**20  # a request carries its whole dialogue
MAX_MESSAGE_SIZE = f"{MAX_MESSAGE_BYTES // 2**20} MB"


class _Round(BaseModel):
    revision: list[Span] | None = None
    template: list[Any] | None = None
    text: str | None = None
    error: str | None = None
    ms: float | None = None
    matched: bool | None = None
    details: dict[str, Any] | None = None


class _Request(BaseModel):
    source: str
    pair: str | None = None
    template: list[Any] | None = None
    draft: str | None = None
    history: list[_Round] | None = None
    segment: str | int | None = None
    dialogue: str | int | None = None
    document: str | None = None
    context: list[Unit] | None = None
    terms: list[Term] | None = None
    matches: list[Match] | None = None
    tags: list[str] | None = None
    job: str | None = None
    next_words: int | None = Field(default=None, ge=1, le=MAX_NEXT_WORDS)
    alternatives: int | None = Field(default=None, ge=0, le=MAX_ALTERNATIVES)


class _Lesson(BaseModel):
    job: str
    accepted: str


class _Numbered(BaseModel):
    request_id: str | int | None = None


class _Response(_Numbered):
    text: str | None = None
    error: Any = None
    details: dict[str, Any] | None = None


def json_lines(file: TextIO, name: str) -> Iterator[str]:
    """Those that are not empty. They may be far longer than a line of text."""
    try:
        for number, line in enumerate(iter(lambda: file.readline(MAX_MESSAGE_BYTES + 1), ""), 1):
            if len(line) > MAX_MESSAGE_BYTES:
                raise InputError(f"Line {number} of {name} is over {MAX_MESSAGE_SIZE}: send one request a line.")
            if line := line.removeprefix("\ufeff").strip():
                yield line
    except UnicodeError:
        raise InputError(f"{name} is not {file.encoding} text: name its encoding with --encoding.") from None


def request_to_json(request: Request, request_id: int | None = None, accepted: str | None = None) -> bytes:
    """One line of ASCII, which reads the same in any locale and under any idea of what ends a line.

    With `accepted` it is a lesson, which only a system that has said that it learns may be sent.
    """
    lesson = {} if accepted is None else {"job": request.job or "", "accepted": accepted}
    return json.dumps(request_to_wire(request) | lesson | _given({"request_id": request_id}), default=repr).encode()


def request_to_wire(request: Request) -> dict[str, Any]:
    wire = {
        "source": request.source,
        "pair": str(request.pair),
        "template": request.template.to_wire(),
        "draft": request.draft,
        "history": [_round_to_wire(past) for past in request.history] or None,
        "segment": request.segment,
        "dialogue": request.dialogue,
        "document": request.document,
        "context": list(map(asdict, request.context)) or None,
        "terms": list(map(asdict, request.terms)) or None,
        "matches": list(map(asdict, request.matches)) or None,
        "tags": list(request.tags) or None,
        "job": request.job,
        "next_words": request.next_words,
        "alternatives": request.alternatives or None,
    }
    return _given(wire)


def request_from_json(line: str | bytes, default_pair: Pair) -> Request:
    try:
        given = _Request.model_validate_json(line)
    except ValidationError as error:
        raise InputError(f'The request has {explain(error)}: send JSON such as {{"source": "Hello."}}.') from None
    history = (
        Round(
            revision=None if past.revision is None else Revision(past.revision),
            template=Template.from_wire(past.template or []),
            text=past.text,
            error=past.error,
            ms=past.ms,
            matched=past.matched,
            details=past.details or {},
        )
        for past in given.history or []
    )
    return Request(
        source=given.source,
        pair=Pair.parse(given.pair) if given.pair else default_pair,
        template=Template.from_wire(given.template or []),
        draft=given.draft,
        history=tuple(history),
        segment=None if given.segment is None else str(given.segment),
        dialogue=None if given.dialogue is None else str(given.dialogue),
        document=given.document,
        context=tuple(given.context or ()),
        terms=tuple(given.terms or ()),
        matches=tuple(given.matches or ()),
        tags=tuple(given.tags or ()),
        job=given.job,
        next_words=given.next_words,
        alternatives=given.alternatives or 0,
    )


def accepted_in(line: str | bytes) -> str | None:
    """The translation that a lesson teaches. With no job, `accepted` is an unknown key like any other."""
    try:
        return _Lesson.model_validate_json(line).accepted
    except ValidationError:
        return None


def request_id_of(line: str | bytes) -> str | int | None:
    try:
        return _Numbered.model_validate_json(line).request_id
    except ValidationError:
        return None


def response_to_wire(response: Response, request_id: str | int | None = None) -> dict[str, Any]:
    said = {"text": response.text} if response.error is None else {"error": response.error}
    return said | _given({"details": dict(response.details) or None, "request_id": request_id})


def response_to_json(response: Response, request_id: str | int | None = None) -> bytes:
    return json.dumps(response_to_wire(response, request_id)).encode()


def response_from_json(line: str | bytes, request_id: int | None = None) -> Response:
    """Raises a ValueError that completes "The answer has …". An answer need not name its request."""
    try:
        given = _Response.model_validate_json(line)
    except ValidationError as error:
        raise ValueError("no JSON object" if not error.errors()[0]["loc"] else explain(error)) from None
    if None not in (request_id, given.request_id) and str(given.request_id) != str(request_id):
        raise ValueError("the request_id of another request")
    # Languages without null send an empty error beside their text.
    if given.error or (given.error is not None and given.text is None):
        return Response(error=given.error if isinstance(given.error, str) else json.dumps(given.error))
    if given.text is None:
        raise ValueError('neither "text" nor "error"')
    return Response(given.text, given.details or {})


def _round_to_wire(past: Round) -> dict[str, Any]:
    return _given(
        {
            "revision": None if past.revision is None else past.revision.to_wire(),
            "template": past.template.to_wire(),
            "text": past.text,
            "error": past.error,
            "ms": past.ms,
            "matched": past.matched,
            "details": dict(past.details) or None,
        }
    )


def _given(wire: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in wire.items() if value is not None}
