"""Using a system outside any experiment."""

from collections.abc import Iterable

from mtloop.api.choosing import Choice
from mtloop.harness.asking import ask
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Response, System, fitted_to


def load_system(name: str, *, pair: str = "en-de", device: str = "auto") -> System:
    """The system that `name` means on the command line. Load it once to use it many times."""
    return Choice.of(name).load(Pair.parse(pair), device)


def translate(
    system: str | System,
    requests: str | Request | Iterable[str | Request],
    *,
    pair: str = "en-de",
    device: str = "auto",
    tokenized: bool = False,
) -> list[Response]:
    """A response for each request or source sentence. One that failed has an `error`."""
    languages = Pair.parse(pair)
    loaded = Choice.of(system).load(languages, device)
    several = [requests] if isinstance(requests, str | Request) else requests
    asked = [Request(source=one, pair=languages) if isinstance(one, str) else one for one in several]
    return [answer.response for answer in ask(loaded, [fitted_to(loaded, one) for one in asked], tokenized)]
