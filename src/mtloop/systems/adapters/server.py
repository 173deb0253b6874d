"""The server of `mtloop serve`: POST a request to /, and get a system's answer."""

import asyncio
import hmac
from concurrent.futures import Executor

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mtloop.harness.core import protocol, wire
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import ask, tell
from mtloop.harness.core.protocol import System, fitted_to
from mtloop.systems.adapters.external import is_loopback

MAX_REQUESTS_IN_LINE = 256


async def _body(call: Request) -> bytes:
    body = bytearray()
    async for chunk in call.stream():
        body += chunk
        if len(body) > wire.MAX_MESSAGE_BYTES:
            raise HTTPException(413, f"The request is over {wire.MAX_MESSAGE_SIZE}.")
    return bytes(body)


class SystemServer:
    def __init__(self, system: System, pair: Pair, token: str | None, worker: Executor) -> None:
        self._system, self._pair, self._token, self._worker = system, pair, token, worker
        self._turn, self._in_line = asyncio.Lock(), 0

    async def answer(self, call: Request) -> Response:
        self._admit(call)
        if self._in_line >= MAX_REQUESTS_IN_LINE:
            raise HTTPException(503, f"{MAX_REQUESTS_IN_LINE} requests are waiting already: try again later.")
        self._in_line += 1
        try:
            return await self._answer_in_turn(call, await _body(call))
        finally:
            self._in_line -= 1

    async def _answer_in_turn(self, call: Request, body: bytes) -> Response:
        request = fitted_to(self._system, wire.request_from_json(body, self._pair))
        async with self._turn:
            if await call.is_disconnected():
                raise ClientDisconnect
            response = await asyncio.wrap_future(self._worker.submit(self._response, request, wire.accepted_in(body)))
        return Response(wire.response_to_json(response, wire.request_id_of(body)), media_type="application/json")

    def _response(self, request: protocol.Request, accepted: str | None) -> protocol.Response:
        if accepted is None:
            return ask(self._system, [request])[0].response
        return protocol.Response(error=tell(self._system, request, accepted))

    def _admit(self, call: Request) -> None:
        """With no token, a web page could get in: by a name that it points at loopback, or by posting a form."""
        if self._token:
            scheme, _, given = call.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self._token.encode()):
                raise HTTPException(401, "Send the header Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})
        elif not is_loopback(_without_port(call.headers.get("host", ""))):
            raise HTTPException(421, "With no token, this server must be called localhost or by a loopback address.")
        elif call.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "Send the header Content-Type: application/json.")


def make_app(server: SystemServer) -> Starlette:
    handlers = dict.fromkeys((HTTPException, InputError, ClientDisconnect), _refuse)
    return Starlette(routes=[Route("/", server.answer, methods=["POST"])], exception_handlers=handlers)


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _refuse(_: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return JSONResponse({"error": str(error)}, 400)
    lost = error.status_code in (404, 405)
    message = 'POST JSON such as {"source": "Hello."} to the path /.' if lost else error.detail
    return JSONResponse({"error": message}, error.status_code, error.headers)
