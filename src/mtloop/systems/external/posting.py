"""POSTs over one kept connection, with a limit on the time and on the size of the whole reply."""

import asyncio
import threading
import weakref
from typing import Any, NamedTuple

import httpx

from mtloop.harness.core.wire import MAX_MESSAGE_BYTES, MAX_MESSAGE_SIZE
from mtloop.systems.external.access import is_loopback
from mtloop.systems.external.contact import NoAnswer


class Reply(NamedTuple):
    status: int
    body: bytes


class Poster:
    """httpx's timeouts hold for each read, which a dripping reply never trips. Only a task can be cancelled whole.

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

    def post(self, body: bytes, seconds: float) -> Reply:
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

    async def _post(self, body: bytes) -> Reply:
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
            return Reply(reply.status_code, await _body_of(reply))
        finally:
            await reply.aclose()


async def _body_of(reply: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            raise NoAnswer(f"sent over {MAX_MESSAGE_SIZE} for one request")
    return bytes(body)


def _run(loop: asyncio.AbstractEventLoop, client: httpx.AsyncClient) -> None:
    loop.run_forever()
    loop.run_until_complete(client.aclose())
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
