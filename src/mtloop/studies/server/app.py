"""The server of `mtloop study serve`, and its routes. docs/reference/study-data.md lists them."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic, perf_counter
from typing import Any, TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.listener import listen, server_for
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import StoredRefill
from mtloop.studies.design.participants import hashed
from mtloop.studies.events.events import Batch, RefillRequest, RefusalError, Strict, no_such_link, out_of_step
from mtloop.studies.events.text_field import splices_for
from mtloop.studies.server.learning import Opening
from mtloop.studies.server.refill_queue import RefillQueue, queues_for
from mtloop.studies.server.service import StudyService
from mtloop.studies.server.suggestions import (
    MAX_SUGGESTIONS_A_SECOND,
    SuggestionJob,
    SuggestionQueue,
    SuggestionRequest,
)
from mtloop.studies.study import Study

MAX_REQUEST_BYTES = 1_000_000
MAX_REQUESTS_A_SECOND = 100  # from one participant
MAX_REFILLS_IN_LINE = 4  # likewise

_PAGE = Path(__file__).with_name("page")
_TYPES = {".js": "text/javascript", ".css": "text/css"}  # some systems' own tables are wrong, and modules then fail
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_Body = TypeVar("_Body", bound=Strict)
_Result = TypeVar("_Result")

log = logging.getLogger(__name__)


def serve(store: Store, studies: Sequence[Study], host: str, port: int, device: str) -> None:
    service = StudyService(store, studies)
    with (
        queues_for(store, studies, device, service.lessons) as queues,
        listen(host, port) as listener,
        suppress(KeyboardInterrupt),
    ):
        titles = ", ".join(f"{study.run.id} ({study.design.title})" for study in studies)
        log.info("Serving study %s at http://%s:%d. Ctrl-C stops it.", titles, host, listener.getsockname()[1])
        server_for(make_app(service, queues)).run([listener])


def make_app(service: StudyService, queues: Mapping[int, RefillQueue]) -> Starlette:
    routes = _Routes(service, queues)
    return Starlette(
        routes=[
            Route("/p/{token}", routes.page),
            Route("/p/{token}/state", routes.state),
            Route("/p/{token}/events", routes.events, methods=["POST"]),
            Route("/p/{token}/refill", routes.refill, methods=["POST"]),
            Route("/p/{token}/suggest", routes.suggest, methods=["POST"]),
            Route("/page/{name}", routes.file),
        ],
        exception_handlers=dict.fromkeys((404, RefusalError, InputError, ClientDisconnect), _refuse),
    )


class _Routes:
    def __init__(self, service: StudyService, queues: Mapping[int, RefillQueue]) -> None:
        self._service, self._queues = service, queues
        self._store_thread = ThreadPoolExecutor(1)  # SQLite takes one writer, and a line is fairer than its retries
        self._recent: dict[tuple[str, int], deque[float]] = {}  # by participant and limit
        self._suggesting = {queue: SuggestionQueue(queue) for queue in queues.values()}
        self._suggestion_jobs: dict[str, SuggestionJob] = {}
        self._opening: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # a page that waits asks again
        self._in_line: list[str] = []
        self._files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    async def page(self, request: Request) -> Response:
        await self._in_turn(self._service.check, await self._admitted(request))
        return FileResponse(_PAGE / "index.html", headers=_HEADERS)

    async def file(self, request: Request) -> Response:
        if (path := self._files.get(request.path_params["name"])) is None:
            raise no_such_link()
        return FileResponse(path, media_type=_TYPES[path.suffix], headers=_HEADERS)

    async def state(self, request: Request) -> Response:
        token = await self._admitted(request)
        async with self._opening[hashed(token)]:
            while isinstance(state := await self._in_turn(self._service.state, token), Opening):
                await self._in_turn(self._service.keep_opening, token, state, await self._first_response(state))
        return JSONResponse(state, headers=_HEADERS)

    async def _first_response(self, opening: Opening) -> StoredRefill:
        """Its `queue_ms` is all the wait that is not the answer's own time, learning included."""
        if opening.arm is None:
            return StoredRefill(response="", error=None, ms=None, details=None, queue_ms=0)
        began = perf_counter()
        answer = await self._queues[opening.arm].answer(opening.request)
        return replace(answer, queue_ms=(perf_counter() - began) * 1000 - (answer.ms or 0))

    async def events(self, request: Request) -> Response:
        token, body = await self._admitted(request), await _body(request, Batch)
        next_event = await self._in_turn(self._service.receive, token, body.events)
        return JSONResponse({"next_event": next_event}, headers=_HEADERS)

    async def refill(self, request: Request) -> Response:
        token, body = await self._admitted(request), await _body(request, RefillRequest)
        if self._in_line.count(token) >= MAX_REFILLS_IN_LINE:
            raise RefusalError(429, "Earlier refills are still in line.")
        self._in_line.append(token)
        try:
            job = await self._in_turn(self._service.prepare_refill, token, body.events, body.request)
            answer = job.answer or await self._in_turn(
                self._service.keep_refill, token, body.request, await self._queues[job.arm].answer(job.request)
            )
        finally:
            self._in_line.remove(token)
        if answer.response is None:  # the error's words might name the system
            return JSONResponse({"failed": True}, headers=_HEADERS)
        splices = splices_for(job.sent, job.request.template, answer.response, answer.details, job.rests)
        if splices is None:
            return JSONResponse({"failed": True, "breach": True}, headers=_HEADERS)
        return JSONResponse(
            {"splices": [splice.model_dump(exclude_defaults=True) for splice in splices]}, headers=_HEADERS
        )

    async def suggest(self, request: Request) -> Response:
        """It has a limit of its own and seldom reads the store, so that it never holds up anyone's events."""
        token, body = await self._admitted(request, MAX_SUGGESTIONS_A_SECOND), await _body(request, SuggestionRequest)
        if not ((job := self._suggestion_jobs.get(person := hashed(token))) and job.serves(body)):
            job = self._suggestion_jobs[person] = await self._in_turn(self._service.prepare_suggestions, token)
        if job.step != body.step:
            raise out_of_step()
        return JSONResponse(await self._suggesting[self._queues[job.arm]].answer(person, job, body), headers=_HEADERS)

    async def _admitted(self, request: Request, a_second: int = MAX_REQUESTS_A_SECOND) -> str:
        token: str = request.path_params["token"]
        if (key := (hashed(token), a_second)) not in self._recent:
            await self._in_turn(self._service.check, token)  # first, so that strangers take up no memory
        recent, moment = self._recent.setdefault(key, deque(maxlen=a_second)), monotonic()
        if len(recent) == recent.maxlen and moment - recent[0] < 1:
            raise RefusalError(429, "There are too many requests.")
        recent.append(moment)
        return token

    async def _in_turn(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        return await asyncio.wrap_future(self._store_thread.submit(work, *arguments))


async def _body(request: Request, kind: type[_Body]) -> _Body:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise RefusalError(413, f"The request is over {MAX_REQUEST_BYTES:,} bytes.")
    try:
        return kind.model_validate_json(body)
    except ValidationError:
        wanted = "a batch of events" if issubclass(kind, Batch) else "one for suggestions"
        raise RefusalError(422, f"The request is not {wanted}.") from None


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, InputError):  # the database is locked or full; browsers keep their events and try again
        log.warning("%s", error)
        error = RefusalError(503, "The server cannot save at the moment.")
    refusal = error if isinstance(error, RefusalError) else no_such_link()
    headers = _HEADERS | {"Mtloop-Refusal": "1"}
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(str(refusal), refusal.status, headers)
    # The page asks again, tells the person, and offers back any text that it still holds for this link.
    to_root = "../" * (request.url.path.count("/") - 1)
    return HTMLResponse((_PAGE / "index.html").read_text("utf-8").replace("../", to_root), refusal.status, headers)
