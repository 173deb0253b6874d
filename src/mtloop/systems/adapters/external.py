"""What commands and servers share: how they are first asked, how they fail, and who may reach a server.

No message here repeats a secret.
"""

import os
import re
from ipaddress import ip_address
from typing import Annotated

import httpx
from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Uses

Seconds = Annotated[float, Field(gt=0, le=86_400)]

TOKEN_VARIABLE = "MTLOOP_TOKEN"

_SECRET_PARAMETER = re.compile(r"token|key|secret|passw|auth|signature", re.IGNORECASE)


class NoAnswer(Exception):
    """The message says what the other side did instead, such as "ended with status 1"."""


class NotLearned(Exception):
    """The message is the other side's error, or says why it gave no answer to a lesson."""


def opening_request(pair: Pair, uses: Uses) -> Request:
    """There is no handshake, so a system shows that it is ready by answering. The text is from no test set."""
    text = "Is the system ready?"
    return Request(source=text, pair=pair, draft=text if uses == "draft" else None)


def excerpt(output: bytes) -> str:
    return repr(output[:120].decode(errors="replace").strip())


def token_from(variable: str | None) -> str | None:
    """The usual variable may be unset, but not one that was asked for."""
    token = os.environ.get(variable or TOKEN_VARIABLE, "").strip()
    if variable and not token:
        raise InputError("token_env= must name an environment variable that holds the token: set it, and name it.")
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"The token in {variable or TOKEN_VARIABLE} cannot be sent: use ASCII with no spaces.")
    return token or None


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def checked_url(text: str) -> httpx.URL:
    unreadable = InputError("The system http cannot read its url=: write one such as http://127.0.0.1:8080/.")
    try:
        url = httpx.URL(text)
        if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
            raise unreadable
    except (httpx.InvalidURL, UnicodeError):
        raise unreadable from None
    if url.userinfo or any(map(_SECRET_PARAMETER.search, url.params)):
        raise InputError(
            "The url= of the system http holds credentials, and a system's name is stored: "
            f"take them out, and put a bearer token in the environment variable {TOKEN_VARIABLE}."
        )
    return url
