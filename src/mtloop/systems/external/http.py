"""The kind `http`."""

import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Response, Uses
from mtloop.harness.core.wire import request_to_json, response_from_json
from mtloop.systems.external.access import TOKEN_VARIABLE, checked_url, is_loopback, token_from
from mtloop.systems.external.contact import NoAnswer, Seconds, excerpt, opening_request
from mtloop.systems.external.posting import Poster, Reply

_NOT_OUR_ROUTE = (404, 405, 415, 421)
_UNAVAILABLE = (429, 502, 503, 504)
_PAUSE_SECONDS = 0.25

log = logging.getLogger(__name__)


class Refusal(NoAnswer):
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
    ) -> None:
        address, self._token = checked_url(url), token_from(token_env)
        self.uses, self.needs_raw_text = uses, raw_text
        self.provenance: dict[str, Any] = {"url": url, "raw_text": raw_text}
        self._url, self._variable, self._timeout, self._startup = url, token_env or TOKEN_VARIABLE, timeout, startup
        self._opening, self._numbers, self._given_up = opening_request(pair, uses), count(1), False
        if self._token and address.scheme == "http" and not is_loopback(address.host):
            log.warning("The token goes to %s unencrypted: use https or a tunnel on a network that others share.", url)
        self._poster = Poster(address, self._token)
        try:
            self._ask(self._opening, max(timeout, startup))
        except NoAnswer as fault:
            self.close()
            remedy = fault.remedy if isinstance(fault, Refusal) else "start it, or check url="
            raise InputError(f"{self._told(fault)}: {remedy}.") from None

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._answer(request) for request in requests]

    def close(self) -> None:
        self._poster.close()

    def _answer(self, request: Request) -> Response:
        try:
            response = self._ask(request, self._timeout)
        except NoAnswer as fault:
            if not isinstance(fault, Refusal) and not self._given_up:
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

    def _ask(self, request: Request, seconds: float) -> Response:
        number = next(self._numbers)
        reply = self._poster.post(request_to_json(request, number), seconds)
        self._check_status(reply)
        try:
            response = response_from_json(reply.body.removeprefix(b"\xef\xbb\xbf"), number)
        except ValueError as error:
            raise Refusal(f"{self._quoted(reply)}, which has {error}", 'make it answer {"text": "…"}') from None
        if response.error is not None:
            return Response(error=self._without_token(response.error))
        if reply.status >= 300:
            raise Refusal(self._quoted(reply), "make it answer with status 200")
        return Response(response.text) if self._token and self._token in json.dumps(response.details) else response

    def _check_status(self, reply: Reply) -> None:
        if reply.status in (401, 403):
            did = "refused the token" if self._token else "wants a token"
            raise Refusal(f"{did} (status {reply.status})", f"put its token in the variable {self._variable}")
        if 300 <= reply.status < 400:
            raise Refusal(f"redirects (status {reply.status})", "give url= the address that it redirects to")
        if reply.status in _NOT_OUR_ROUTE:
            raise Refusal(self._quoted(reply), "check url=")
        if reply.status in _UNAVAILABLE:
            raise NoAnswer(self._quoted(reply))

    def _quoted(self, reply: Reply) -> str:
        body = self._without_token(reply.body.decode(errors="replace"))  # before the cut, which might halve it
        return f"answered with status {reply.status} and {excerpt(body.encode())}"

    def _told(self, fault: NoAnswer) -> str:
        return self._without_token(f"The server at {self._url} {fault}")

    def _without_token(self, message: str) -> str:
        """Error pages like to quote the request's headers."""
        return message.replace(self._token, "[token]") if self._token else message
