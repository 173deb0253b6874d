"""Using a system outside any experiment."""

from collections.abc import Iterable

from mtloop.api.choosing import Choice
from mtloop.harness.asking import ask
from mtloop.harness.experiments.settings import Computing
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Response, System, fitted_to


def load_system(
    name: str, *, pair: str = "en-de", device: str = "auto", precision: str = "fp32", shortlist: str | None = None
) -> System:
    """The system that `name` means on the command line. Load it once to use it many times."""
    return Choice.of(name).load(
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
) -> list[Response]:
    """A response for each request or source sentence. One that failed has an `error`."""
    languages = Pair.parse(pair)
    several = [requests] if isinstance(requests, str | Request) else requests
    asked = [Request(source=one, pair=languages) if isinstance(one, str) else one for one in several]
    numerics = Computing.of(precision=precision, shortlist=shortlist).numerics
    with Choice.of(system).loaded(languages, device, numerics) as loaded:
        return [answer.response for answer in ask(loaded, [fitted_to(loaded, one) for one in asked], tokenized)]
