"""The pytest plug-in. Every pytest run beside mtloop imports this, so it imports nothing until the fixture is used."""

from collections.abc import Callable

import pytest


@pytest.fixture
def latency_guard() -> Callable[..., None]:
    """latency_guard(system, requests, *, against=None, ratio=1.1, ms=None, pair="en-de")

    Fails if the system takes over `ratio` times as long as the system `against`, or over `ms` for a response, or if a
    response fails, is empty or breaks its template.
    """
    from mtloop.guarding.guard import guard

    return guard
