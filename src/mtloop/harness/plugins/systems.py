"""Systems as callers give them: by name, or as objects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, System, Uses, close, uses_of
from mtloop.harness.plugins.names import Named

Systems = str | System | Sequence[str | System]


@dataclass(frozen=True)
class Choice:
    """A system that has been checked as far as can be without loading a model."""

    label: str
    given: Named | System
    text: str | None = None

    @classmethod
    def of(cls, system: str | System) -> Self:
        if isinstance(system, str):
            named = Named.parse(system)
            return cls(named.label, named, system)
        if isinstance(system, type) or not callable(getattr(system, "respond", None)):
            raise InputError(f"{system!r:.80} is not a system: give a name, or an instance with a method respond.")
        return cls(str(getattr(system, "name", type(system).__name__)), system)

    @property
    def uses(self) -> Uses:
        return self.given.uses if isinstance(self.given, Named) else uses_of(self.given)

    def is_kind_of(self, other: "Choice") -> bool:
        ours, theirs = (one.given.factory if isinstance(one.given, Named) else type(one.given) for one in (self, other))
        return ours is theirs

    def load(self, pair: Pair, device: str, numerics: Numerics = EXACT) -> System:
        return self.given.load(pair, device, numerics) if isinstance(self.given, Named) else self.given

    @contextmanager
    def loaded(self, pair: Pair, device: str, numerics: Numerics = EXACT) -> Iterator[System]:
        """An object stays open: it is the caller's."""
        system = self.load(pair, device, numerics)
        try:
            yield system
        finally:
            if system is not self.given:
                close(system)


def choose(systems: Systems) -> list[Choice]:
    if isinstance(systems, str) or not isinstance(systems, Sequence):
        return [Choice.of(systems)]
    return [Choice.of(system) for system in systems]
