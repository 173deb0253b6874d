"""The wire form: requests and responses as JSON."""

from typing import Any

from pydantic import BaseModel, ValidationError

from mtloop.harness.errors import InputError, explain
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Response, Round
from mtloop.harness.revision import Revision, Span
from mtloop.harness.template import Template


class _Round(BaseModel):
    revision: list[Span] | None = None
    template: list[Any] | None = None
    text: str | None = None


class _Request(BaseModel):
    source: str
    pair: str | None = None
    template: list[Any] | None = None
    draft: str | None = None
    history: list[_Round] | None = None
    segment: str | int | None = None
    dialogue: str | int | None = None


def request_from_json(line: str, default_pair: Pair) -> Request:
    try:
        given = _Request.model_validate_json(line)
    except ValidationError as error:
        raise InputError(f'The request has {explain(error)}: send JSON such as {{"source": "Hello."}}.') from None
    history = (
        Round(
            revision=None if past.revision is None else Revision(past.revision),
            template=Template.from_wire(past.template or []),
            text=past.text,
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
    )


def response_to_wire(response: Response) -> dict[str, Any]:
    return {"text": response.text} if response.error is None else {"error": response.error}
