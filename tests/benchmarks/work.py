"""What a case of the suite is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Work:
    """Only `run` is timed. It takes what `prepare` has just made, and `check` asserts something of its result."""

    prepare: Callable[[], Any]
    run: Callable[[Any], Any]
    check: Callable[[Any], None]
    output: Callable[[Any], str] = repr  # of the result, as far as two revisions should agree on it


@dataclass(frozen=True)
class Options:
    precision: str | None = None
    shortlist: str | None = None

    def given(self):
        """Only these are passed on, as an older revision may not know the others."""
        return {name: value for name, value in vars(self).items() if value is not None}
