"""The kind `http`: a server that answers the wire form."""

import asyncio
import json
import logging
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import httpx

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Response, Uses
from mtloop.harness.core.wire import MAX_MESSAGE_BYTES, MAX_MESSAGE_SIZE, request_to_json, response_from_json
from mtloop.systems.adapters.external import (
    TOKEN_VARIABLE,
    NoAnswer,
    NotLearned,
    Seconds,
    checked_url,
    excerpt,
    is_loopback,
    opening_request,
    token_from,
)

_NOT_OUR_ROUTE = (404, 405, 415, 421)
_UNAVAILABLE = (429, 502, 503, 504)
_PAUSE_SECONDS = 0.25


async def _body_of(reply: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            raise NoAnswer(f"sent over {MAX_MESSAGE_SIZE} for one request")
    return bytes(body)


log = logging.getLogger(__name__)


class _Reply(NamedTuple):
    status: int
    body: bytes


class _Refusal(NoAnswer):
    """The server is there, so waiting will not help."""

    def __init__(self, did: str, remedy: str) -> None:
        super().__init__(did)
        self.remedy = remedy


class Http:
    """Any server that answers a POST of JSON."""

    uses: Uses = "template"

    def __init__(
        self,
        pair: Pair,
        url: str,
        uses: Uses = "template",
        timeout: Seconds = 60,
        startup: Seconds = 30,
        token_env: str | None = None,
        raw_text: bool = False,
        learn: bool = False,
    ) -> None:
        address, self._token = checked_url(url), token_from(token_env)
        self.uses, self.needs_raw_text = uses, raw_text
        self.provenance: dict[str, Any] = {"url": url, "raw_text": raw_text}
        if learn:  # any other server would take a lesson for a request
            self.learn, self.provenance["learn"] = self._learn, True
        self._url, self._variable, self._timeout, self._startup = url, token_env or TOKEN_VARIABLE, timeout, startup
        self._opening, self._numbers, self._given_up = opening_request(pair, uses), count(1), False
        if self._token and address.scheme == "http" and not is_loopback(address.host):
            log.warning("The token goes to %s unencrypted: use https or a tunnel on a network that others share.", url)
        self._connection = _Connection(address, self._token)
        try:
            self._ask(self._opening, max(timeout, startup))
        except NoAnswer as fault:
            self.close()
            remedy = fault.remedy if isinstance(fault, _Refusal) else "start it, or check url="
            raise InputError(f"{self._told(fault)}: {remedy}.") from None

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._answer(request) for request in requests]

    def close(self) -> None:
        self._connection.close()

    def _learn(self, request: Request, accepted: str) -> None:
        if (error := self._answer(request, accepted).error) is not None:
            raise NotLearned(error)

    def _answer(self, request: Request, accepted: str | None = None) -> Response:
        try:
            response = self._ask(request, self._timeout, accepted)
        except NoAnswer as fault:
            if not isinstance(fault, _Refusal) and not self._given_up:
                self._given_up = not self._comes_back()
            return Response(error=f"{self._told(fault)}.")
        self._given_up = False
        return response

    def _comes_back(self) -> bool:
        """Or a restart would fail every request made meanwhile, and the next would queue behind one that timed out."""
        deadline = time.monotonic() + self._startup
        while (left := deadline - time.monotonic()) > 0:
            with suppress(NoAnswer):
                self._ask(self._opening, left)
                return True
            time.sleep(_PAUSE_SECONDS)
        return False

    def _ask(self, request: Request, seconds: float, accepted: str | None = None) -> Response:
        number = next(self._numbers)
        reply = self._connection.post(request_to_json(request, number, accepted), seconds)
        self._check_status(reply)
        try:
            response = response_from_json(reply.body.removeprefix(b"\xef\xbb\xbf"), number)
        except ValueError as error:
            raise _Refusal(f"{self._quoted(reply)}, which has {error}", 'make it answer {"text": "…"}') from None
        if response.error is not None:
            return Response(error=self._without_token(response.error))
        if reply.status >= 300:
            raise _Refusal(self._quoted(reply), "make it answer with status 200")
        return Response(response.text) if self._token and self._token in json.dumps(response.details) else response

    def _check_status(self, reply: _Reply) -> None:
        if reply.status in (401, 403):
            did = "refused the token" if self._token else "wants a token"
            raise _Refusal(f"{did} (status {reply.status})", f"put its token in the variable {self._variable}")
        if 300 <= reply.status < 400:
            raise _Refusal(f"redirects (status {reply.status})", "give url= the address that it redirects to")
        if reply.status in _NOT_OUR_ROUTE:
            raise _Refusal(self._quoted(reply), "check url=")
        if reply.status in _UNAVAILABLE:
            raise NoAnswer(self._quoted(reply))

    def _quoted(self, reply: _Reply) -> str:
        body = self._without_token(reply.body.decode(errors="replace"))  # before the cut, which might halve it
        return f"answered with status {reply.status} and {excerpt(body.encode())}"

    def _told(self, fault: NoAnswer) -> str:
        return self._without_token(f"The server at {self._url} {fault}")

    def _without_token(self, message: str) -> str:
        """Error pages like to quote the request's headers."""
        return message.replace(self._token, "[token]") if self._token else message


class _Connection:
    """POSTs over one kept connection, with a limit on the time and on the size of the whole reply.

    httpx's timeouts hold for each read, which a dripping reply never trips. Only a task can be cancelled whole.

    The event loop has a thread of its own, as the caller's may run one already.
    """

    def __init__(self, url: httpx.URL, token: str | None) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        # Given a transport, httpx takes no proxy from the environment.
        direct = httpx.AsyncHTTPTransport() if is_loopback(url.host) or url.host in ("0.0.0.0", "::") else None
        self._url, self._client = url, httpx.AsyncClient(headers=headers, timeout=None, transport=direct)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=_run, args=(self._loop, self._client), daemon=True).start()
        self.close = weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)

    def post(self, body: bytes, seconds: float) -> _Reply:
        future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(self._post(body), seconds), self._loop)
        try:
            return future.result()
        except TimeoutError:
            raise NoAnswer(f"gave no whole answer in {seconds:g} seconds") from None
        except httpx.HTTPError as error:
            did = "cannot be reached" if isinstance(error, httpx.ConnectError) else "broke off"
            raise NoAnswer(f"{did} ({str(error).rstrip('.') or type(error).__name__})") from None
        finally:
            future.cancel()

    async def _post(self, body: bytes) -> _Reply:
        events: list[str] = []

        async def trace(event: str, _: Any) -> None:
            events.append(event)

        request = self._client.build_request("POST", self._url, content=body, extensions={"trace": trace})
        try:
            reply = await self._client.send(request, stream=True)
        except (httpx.NetworkError, httpx.RemoteProtocolError):
            if "connection.connect_tcp.started" in events:
                raise
            reply = await self._client.send(request, stream=True)  # a server may close an idle connection at any time
        try:
            return _Reply(reply.status_code, await _body_of(reply))
        finally:
            await reply.aclose()


def _run(loop: asyncio.AbstractEventLoop, client: httpx.AsyncClient) -> None:
    loop.run_forever()
    loop.run_until_complete(client.aclose())
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
