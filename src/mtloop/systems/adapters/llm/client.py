"""A client of an OpenAI-compatible chat server: its address and key, and its retries. No message here repeats a key."""

import ipaddress
import json
import logging
import os
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from time import monotonic, sleep
from typing import Any, Self

import httpx
from pydantic import BaseModel, Field, ValidationError

from mtloop.harness.core.errors import InputError

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
_ROUTE = "/chat/completions"
_TELLING_LENGTH = 8  # so much of a key is worth hiding

MAX_REPLY_BYTES = 4 * 2**20
_MOST_RECONNECTIONS = 2  # a server that is gone would otherwise hold up every segment for the whole back-off

_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoint:
    """Where requests go, and which key goes with them."""

    url: httpx.URL
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, address: str, key_variable: str | None) -> Self:
        url = _checked(address)
        key = _key(url, key_variable)
        if key and url.scheme == "http" and not _is_this_computer(url):
            log.warning("The key travels to %s unencrypted: use https if the server offers it.", url.host)
        path = url.path.rstrip("/").removesuffix(_ROUTE) or "/v1"
        return cls(url.copy_with(path=path + _ROUTE), key)

    def without_key(self, message: str) -> str:
        """Servers echo keys, whole or in part, so any word that holds a stretch of ours goes."""
        if not self.key:
            return message
        size = min(len(self.key), _TELLING_LENGTH)
        stretches = {self.key[start : start + size] for start in range(len(self.key) - size + 1)}
        return re.sub(r"\S+", lambda word: "[key]" if any(one in word[0] for one in stretches) else word[0], message)

    def shows_key(self, text: str) -> bool:
        """A short key, such as EMPTY, is a stand-in that any text may hold."""
        return self.key is not None and len(self.key) > _TELLING_LENGTH and self.key in text


class Chunk(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class Message(BaseModel):
    content: str | list[Chunk] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str | None:
        """Chunks of other types, such as Mistral's thinking, are no part of the answer."""
        if not isinstance(self.content, list):
            return self.content
        texts = [chunk.text for chunk in self.content if chunk.type == "text" and chunk.text is not None]
        return "".join(texts) if texts else None

    @property
    def why_refused(self) -> str:
        chunks = self.content if isinstance(self.content, list) else []
        return self.refusal or " ".join(chunk.refusal for chunk in chunks if chunk.refusal)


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
    """Asks for a completion until it comes or the retries are used up."""

    def __init__(self, endpoint: Endpoint, timeout: float, retries: int) -> None:
        self._endpoint, self._timeout, self._retries = endpoint, timeout, retries
        try:
            self._client = httpx.Client(
                headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
                timeout=timeout,
                follow_redirects=False,  # text and key go to the named server alone
                # With a transport of its own, a client takes no proxy from the environment.
                transport=httpx.HTTPTransport() if _is_this_computer(endpoint.url) else None,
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
        if (seconds := _seconds_to_wait(fault.retries, fault.retry_after)) > _LONGEST_WAIT_SECONDS:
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


def _is_this_computer(url: httpx.URL) -> bool:
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return url.host.rstrip(".") == "localhost"
    return address.is_loopback or address.is_unspecified  # servers announce themselves as 0.0.0.0


def _checked(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InputError("The url= of llm is no http or https address: write one such as http://localhost:8000/v1.")
    if "@" in address or url.fragment or set(url.params) - {"api-version"}:
        raise InputError(
            "The url= of llm holds a password or parameters, and would be stored with the run: "
            "leave them out, and name the environment variable that holds the key with key_variable=."
        )
    return url


def _key(url: httpx.URL, variable: str | None) -> str | None:
    """OpenAI's key goes unasked only to OpenAI and to this computer."""
    if variable is None and not _is_this_computer(url) and (url.scheme, url.host) != ("https", "api.openai.com"):
        return None
    key = os.environ.get(variable or DEFAULT_KEY_VARIABLE, "").strip()
    if variable is not None and not key:
        raise InputError("The key_variable= of llm names no variable that is set: export the key, and give its name.")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"The key in {variable or DEFAULT_KEY_VARIABLE} has spaces or odd characters: copy it again.")
    return key or None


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


def _seconds_to_wait(retries_so_far: int, retry_after: str | None) -> float:
    """Twice as long each time, and never less than the server asks. Chance keeps a batch from returning as one."""
    own = min(_FIRST_WAIT_SECONDS * 2.0**retries_so_far * random.uniform(1, 1.25), _LONGEST_WAIT_SECONDS)
    return max(own, _asked_for(retry_after or ""))


def _asked_for(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
