"""Offering a system to other processes and machines."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from mtloop.api.choosing import Choice
from mtloop.harness.asking import warm_up
from mtloop.harness.errors import InputError
from mtloop.harness.listening import listen
from mtloop.harness.numerics import EXACT, Numerics
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import System, uses_of
from mtloop.studies.server.serving import server_for
from mtloop.systems.external.access import TOKEN_VARIABLE, is_loopback, token_from
from mtloop.systems.external.offering import Offer, make_app

log = logging.getLogger(__name__)


def serve(system: str | System, pair: str, device: str, host: str, port: int, numerics: Numerics = EXACT) -> None:
    """Until Ctrl-C."""
    choice, languages, token = Choice.of(system), Pair.parse(pair), token_from(None)
    if not token and not is_loopback(host):
        raise InputError(
            f"Serving on {host or 'every address'} needs a token: put a long random one in the environment variable "
            f"{TOKEN_VARIABLE}, here and for the clients."
        )
    with (
        listen(host, port) as listener,
        choice.loaded(languages, device, numerics) as loaded,
        ThreadPoolExecutor(1) as worker,
    ):
        worker.submit(warm_up, loaded, languages).result()
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        with suppress(KeyboardInterrupt):
            log.info("Serving %s as the system %s (Ctrl-C stops it).", choice.label, _name_for_clients(loaded, url))
            server_for(make_app(Offer(loaded, languages, token, worker))).run([listener])


def _name_for_clients(system: System, url: str) -> str:
    """With no handshake, the client has to be told."""
    raw_text = ",raw_text=true" if getattr(system, "needs_raw_text", False) else ""
    return f"http:url={url},uses={uses_of(system)}{raw_text}"
