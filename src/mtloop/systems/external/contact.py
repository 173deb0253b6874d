"""What commands and servers have in common: how they are first asked, and how they fail."""

from typing import Annotated

from pydantic import Field

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Uses

Seconds = Annotated[float, Field(gt=0, le=86_400)]


class NoAnswer(Exception):
    """The message says what the other side did instead, such as "ended with status 1"."""


def opening_request(pair: Pair, uses: Uses) -> Request:
    """There is no handshake, so a system shows that it is ready by answering. The text is from no test set."""
    text = "Is the system ready?"
    return Request(source=text, pair=pair, draft=text if uses == "draft" else None)


def excerpt(output: bytes) -> str:
    return repr(output[:120].decode(errors="replace").strip())
