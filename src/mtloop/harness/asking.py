"""Asks a system, holds the clock, and turns whatever goes wrong into a failed response."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mtloop.harness import raw_text
from mtloop.harness.lines import MAX_LINE_CHARACTERS
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import UNTIMED, Request, Response, System, uses_of


@dataclass(frozen=True)
class Answer:
    response: Response
    ms: float | None = None  # only of a request that went alone and succeeded


def ask(system: System, requests: Sequence[Request], tokenized: bool = False) -> list[Answer]:
    """A request with no source is never sent."""
    converting = tokenized and getattr(system, "needs_raw_text", False)
    given = [raw_text.to_raw(request) if converting else request for request in requests]
    answers = iter(_ask_together(system, [request for request in given if request.source.strip()]))
    results = []
    for request, raw in zip(requests, given, strict=True):
        if not raw.source.strip():
            kept = " ".join(part.text for part in request.template.kept)
            results.append(Answer(Response((request.draft or "") if uses_of(system) == "draft" else kept)))
            continue
        answer = next(answers)
        if converting and answer.response.error is None:
            text = raw_text.to_tokenized(answer.response.text, request, raw)
            answer = Answer(replace(answer.response, text=text), answer.ms)
        results.append(answer)
    return results


def warm_up(system: System, pair: Pair) -> None:
    """With text from no test set, so that nothing measured is already in a cache."""
    text = "This sentence only warms the system up."
    ask(system, [Request(source=text, pair=pair, draft=text if uses_of(system) == "draft" else None)])


def ask_once(system: System, requests: Sequence[Request]) -> tuple[list[Response], float]:
    """The checked responses, and their milliseconds together. It raises whatever the system does."""
    started = time.perf_counter()
    returned = system.respond(requests)
    responses = [] if isinstance(returned, str) else list(returned)  # a generator does its work here
    ms = (time.perf_counter() - started) * 1000
    if len(responses) != len(requests):
        raise ValueError(f"respond() must return a list of {len(requests)}, one response for each request")
    return [_checked(response) for response in responses], ms


def failure(error: Exception) -> Response:
    return Response(error=_storable(f"{type(error).__name__}: {error}"))


def _ask_together(system: System, requests: Sequence[Request]) -> list[Answer]:
    if not requests:
        return []
    try:
        checked, ms = ask_once(system, requests)
    except Exception as error:  # a system may raise anything, and the run goes on
        if len(requests) == 1:
            return [Answer(failure(error))]
        return [answer for request in requests for answer in _ask_together(system, [request])]
    timed = len(checked) == 1 and checked[0].error is None and not checked[0].details.get(UNTIMED)
    return [Answer(response, ms if timed else None) for response in checked]


def _checked(returned: object) -> Response:
    response = Response(returned) if isinstance(returned, str) else returned
    if not isinstance(response, Response) or not isinstance(response.text, str):
        raise TypeError(f"a response must be text or a Response with text, not {returned!r:.80}")
    if response.error is not None:
        return Response(error=_storable(str(response.error)))
    if len(response.text) > MAX_LINE_CHARACTERS:
        raise ValueError(f"the response is over {MAX_LINE_CHARACTERS:,} characters")
    response.text.encode()  # half a surrogate pair cannot be stored
    details = dict(response.details)
    return Response(response.text, details and json.loads(json.dumps(details, default=repr)))


def _storable(message: str) -> str:
    return message[:1000].encode(errors="replace").decode()
