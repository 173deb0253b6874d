"""Where requests go, and which key goes with them. No message here repeats what might be a key."""

import ipaddress
import logging
import os
import re
from dataclasses import dataclass, field
from typing import Self

import httpx

from mtloop.harness.core.errors import InputError

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
_ROUTE = "/chat/completions"
_TELLING_LENGTH = 8  # so much of a key is worth hiding

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoint:
    url: httpx.URL
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, address: str, key_variable: str | None) -> Self:
        url = _checked(address)
        key = _key(url, key_variable)
        if key and url.scheme == "http" and not is_loopback(url):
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


def is_loopback(url: httpx.URL) -> bool:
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
    if variable is None and not is_loopback(url) and (url.scheme, url.host) != ("https", "api.openai.com"):
        return None
    key = os.environ.get(variable or DEFAULT_KEY_VARIABLE, "").strip()
    if variable is not None and not key:
        raise InputError("The key_variable= of llm names no variable that is set: export the key, and give its name.")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"The key in {variable or DEFAULT_KEY_VARIABLE} has spaces or odd characters: copy it again.")
    return key or None
