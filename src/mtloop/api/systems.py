"""Systems outside any experiment: loading one, translating with it, checking it and serving it."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.listener import listen, server_for
from mtloop.harness.core.loop import ask, warm_up
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import EXACT, Numerics, Request, Response, System, fitted_to, uses_of
from mtloop.harness.data.aids.files import Entries, read_glossary, read_memory
from mtloop.harness.data.aids.job import TranslationJob
from mtloop.harness.experiments.settings import Computing
from mtloop.harness.plugins.conformance import CASES, findings
from mtloop.harness.plugins.systems import SystemSpec
from mtloop.systems.adapters.external import TOKEN_VARIABLE, is_loopback, token_from
from mtloop.systems.adapters.server import SystemServer, make_app


def load_system(
    name: str, *, pair: str = "en-de", device: str = "auto", precision: str = "fp32", shortlist: str | None = None
) -> System:
    """Load the system that `name` means on the command line, to use it many times.

    The other arguments are those of `simulate`. Call its `close()`, if it has one, when you are done.
    """
    return SystemSpec.of(name).load(
        Pair.parse(pair), device, Computing.of(precision=precision, shortlist=shortlist).numerics
    )


def translate(
    system: str | System,
    requests: str | Request | Iterable[str | Request],
    *,
    pair: str = "en-de",
    device: str = "auto",
    tokenized: bool = False,
    precision: str = "fp32",
    shortlist: str | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
) -> list[Response]:
    """Return a response for each request or source sentence. One that failed has an `error`.

    `system` is a name, or an object such as `load_system` returns. The other arguments are those of `simulate`.
    """
    languages = Pair.parse(pair)
    several = [requests] if isinstance(requests, str | Request) else requests
    asked = [Request(source=one, pair=languages) if isinstance(one, str) else one for one in several]
    job = TranslationJob(read_glossary(glossary, languages), read_memory(memory, languages))
    numerics = Computing.of(precision=precision, shortlist=shortlist).numerics
    with SystemSpec.of(system).loaded(languages, device, numerics) as loaded:
        fitted = [fitted_to(loaded, job.added_to(one)) for one in asked]
        return [answer.response for answer in ask(loaded, fitted, tokenized)]


def check_system(system: str | System, *, pair: str = "en-de", device: str = "auto") -> dict[str, Any]:
    """What `mtloop systems check --json` prints."""
    spec, languages, rows = SystemSpec.of(system), Pair.parse(pair), []
    with spec.loaded(languages, device) as loaded, progress_bar("Checks", len(CASES)) as advance:
        for row in findings(loaded, languages):
            rows.append({"system": spec.label} | row)
            advance(1)
        settings = {"system": spec.label, "uses": uses_of(loaded), "pair": str(languages), "device": device}
    return {"run": None, "settings": settings, "rows": rows}


log = logging.getLogger(__name__)


def serve(system: str | System, pair: str, device: str, host: str, port: int, numerics: Numerics = EXACT) -> None:
    """Until Ctrl-C."""
    spec, languages, token = SystemSpec.of(system), Pair.parse(pair), token_from(None)
    if not token and not is_loopback(host):
        raise InputError(
            f"Serving on {host or 'every address'} needs a token: put a long random one in the environment variable "
            f"{TOKEN_VARIABLE}, here and for the clients."
        )
    with (
        listen(host, port) as listener,
        spec.loaded(languages, device, numerics) as loaded,
        ThreadPoolExecutor(1) as worker,
    ):
        worker.submit(warm_up, loaded, languages).result()
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        with suppress(KeyboardInterrupt):
            log.info("Serving %s as the system %s (Ctrl-C stops it).", spec.label, _name_for_clients(loaded, url))
            server_for(make_app(SystemServer(loaded, languages, token, worker))).run([listener])


def _name_for_clients(system: System, url: str) -> str:
    """With no handshake, the client has to be told."""
    raw_text = ",raw_text=true" if getattr(system, "needs_raw_text", False) else ""
    learn = ",learn=true" if hasattr(system, "learn") else ""
    return f"http:url={url},uses={uses_of(system)}{raw_text}{learn}"
