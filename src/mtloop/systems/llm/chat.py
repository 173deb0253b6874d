"""One chat completion, asked for until it comes or patience ends."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from time import monotonic, sleep
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from mtloop.harness.core.errors import InputError
from mtloop.systems.llm.backing_off import LONGEST_WAIT_SECONDS, seconds_to_wait
from mtloop.systems.llm.endpoint import Endpoint, is_loopback

MAX_REPLY_BYTES = 4 * 2**20
_MOST_RECONNECTIONS = 2  # a server that is gone would otherwise hold up every segment for the whole back-off


class Message(BaseModel):
    content: str | None = None


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    model: str | None = None


@dataclass(eq=False)
class Fault(Exception):
    """Why no completion came, as a phrase that is safe to store."""

    reason: str
    status: int | None = None
    retry_after: str | None = None
    connection_broke: bool = False
    retries: int = 0


class Chat:
    def __init__(self, endpoint: Endpoint, timeout: float, retries: int) -> None:
        self._endpoint, self._timeout, self._retries = endpoint, timeout, retries
        try:
            self._client = httpx.Client(
                headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
                timeout=timeout,
                follow_redirects=False,  # text and key go to the named server alone
                # With a transport of its own, a client takes no proxy from the environment.
                transport=httpx.HTTPTransport() if is_loopback(endpoint.url) else None,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL):
            raise InputError(
                "The environment's proxy or certificates are unusable: check HTTPS_PROXY and SSL_CERT_FILE."
            ) from None

    def close(self) -> None:
        self._client.close()

    def complete(self, body: Mapping[str, Any]) -> tuple[Completion, int]:
        """With the number of retries that it took."""
        retries = 0
        while True:
            try:
                return self._attempt(body), retries
            except Fault as fault:
                fault.retries = retries
                sleep(self._wait_after(fault))
            retries += 1

    def _wait_after(self, fault: Fault) -> float:
        busy = fault.status is not None and (fault.status == 429 or fault.status >= 500)
        allowed = self._retries if busy else min(self._retries, _MOST_RECONNECTIONS) if fault.connection_broke else 0
        if fault.retries >= allowed:
            raise fault
        if (seconds := seconds_to_wait(fault.retries, fault.retry_after)) > LONGEST_WAIT_SECONDS:
            fault.reason += f", and asks for a wait of {seconds:,.0f} s"
            raise fault
        return seconds

    def _attempt(self, body: Mapping[str, Any]) -> Completion:
        deadline = monotonic() + self._timeout
        try:
            with self._client.stream("POST", self._endpoint.url, json=body) as reply:
                content = _read(reply, deadline)
        except httpx.TimeoutException:
            raise Fault(f"did not answer in {self._timeout:g} s") from None
        except httpx.HTTPError as error:
            reason = self._told(str(error) or type(error).__name__)
            raise Fault(f"cannot be reached ({reason})", connection_broke=True) from None
        if not reply.is_success:
            # What a server says of a wrong key often quotes some of it.
            told = "" if reply.status_code == HTTPStatus.UNAUTHORIZED else self._told(_complaint(content))
            reason = f"answered {reply.status_code}" + (f" ({told})" if told else "")
            raise Fault(reason, reply.status_code, reply.headers.get("Retry-After"))
        try:
            return Completion.model_validate_json(content)
        except ValidationError:
            raise Fault(f"sent no chat completion ({self._told(_complaint(content))})") from None

    def _told(self, message: str) -> str:
        printable = "".join(one if one.isprintable() else " " for one in self._endpoint.without_key(message[:5000]))
        return " ".join(printable.split())[:300].rstrip(".")


def _read(reply: httpx.Response, deadline: float) -> bytes:
    """httpx limits each silence, and not the whole."""
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        if monotonic() > deadline:
            raise httpx.ReadTimeout("")
        if len(content) > MAX_REPLY_BYTES:
            raise Fault(f"sent over {MAX_REPLY_BYTES:,} bytes")
    return bytes(content)


def _complaint(content: bytes) -> str:
    try:
        said = json.loads(content)
    except (ValueError, RecursionError):
        return content.decode(errors="replace")
    for key in ("error", "detail", "message"):
        said = said.get(key, said) if isinstance(said, dict) else said
    return str(said)
