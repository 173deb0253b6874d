"""The command that offers a system over HTTP."""

from typing import Annotated

import typer

from mtloop.cli import options
from mtloop.harness.core.protocol import Numerics


def serve(
    system: options.System = "transformer",
    pair: options.Pair = "en-de",
    device: options.Device = "auto",
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Beyond loopback, set MTLOOP_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8080,
) -> None:
    """Offer a system over HTTP.

    POST a request such as {"source": "Hello."} to it, or name it as http:url=ADDRESS. If the environment variable
    MTLOOP_TOKEN is set, every request must carry it as a bearer token.
    """
    from mtloop.api import systems

    systems.serve(system, pair, device, host, port, Numerics(precision, shortlist))
