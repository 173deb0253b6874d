"""Systems as callers give them, by name or as objects, and how one is loaded."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import EXACT, Numerics, System, Uses, close, uses_of
from mtloop.harness.plugins.names import kinds, options_of, parse_name
from mtloop.harness.plugins.user_code import blaming

Systems = str | System | Sequence[str | System]


@dataclass(frozen=True)
class NamedSystem:
    """A system whose name and options have been checked, but which is not loaded yet."""

    label: str
    factory: Callable[..., System]
    options: Mapping[str, Any]
    origin: Mapping[str, str] | None = None  # of a user's class

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*parse_name(text, "system", kinds()))

    @property
    def uses(self) -> Uses:
        offer = options_of(self.factory).get("uses")
        default = offer.default if offer and isinstance(offer.default, str) else uses_of(self.factory)
        return uses_of(SimpleNamespace(uses=self.options.get("uses", default)))

    def as_it_was(self, provenance: Mapping[str, Any]) -> Self:
        """With the defaults that it had when it gave `provenance`, if its kind has changed them since."""
        earlier = getattr(self.factory, "earlier_defaults", None)
        return replace(self, options={**earlier(provenance), **self.options}) if earlier and provenance else self

    def load(self, pair: Pair, device: str, numerics: Numerics = EXACT) -> System:
        wanted = inspect.signature(self.factory).parameters.keys() - options_of(self.factory).keys()
        offered: dict[str, Any] = {"pair": pair, "device": device, "numerics": numerics}
        context = {name: value for name, value in offered.items() if name in wanted}
        with nullcontext() if self.origin is None else blaming(self.label):
            system = self.factory(**context, **self.options)
        if not callable(getattr(system, "respond", None)):
            raise InputError(f"{self.label} is not a system: give it a method respond(self, requests).")
        if inspect.iscoroutinefunction(system.respond):
            raise InputError(f"{self.label} has an async respond: make it a plain method that calls asyncio.run.")
        if self.origin and not hasattr(system, "provenance"):
            with suppress(AttributeError):  # a frozen object
                system.provenance = dict(self.origin)  # type: ignore[attr-defined]
        return system


@dataclass(frozen=True)
class SystemSpec:
    """A system by name or an object, checked as far as can be without loading a model."""

    label: str
    given: NamedSystem | System
    text: str | None = None  # as it was named

    @classmethod
    def of(cls, system: str | System) -> Self:
        if isinstance(system, str):
            named = NamedSystem.parse(system)
            return cls(named.label, named, system)
        if isinstance(system, type) or not callable(getattr(system, "respond", None)):
            raise InputError(f"{system!r:.80} is not a system: give a name, or an instance with a method respond.")
        return cls(str(getattr(system, "name", type(system).__name__)), system)

    @classmethod
    def each(cls, systems: Systems) -> list[Self]:
        if isinstance(systems, str) or not isinstance(systems, Sequence):
            return [cls.of(systems)]
        return [cls.of(system) for system in systems]

    @property
    def uses(self) -> Uses:
        return self.given.uses if isinstance(self.given, NamedSystem) else uses_of(self.given)

    @property
    def kind(self) -> Callable[..., System]:
        return self.given.factory if isinstance(self.given, NamedSystem) else type(self.given)

    def load(self, pair: Pair, device: str, numerics: Numerics = EXACT) -> System:
        return self.given.load(pair, device, numerics) if isinstance(self.given, NamedSystem) else self.given

    @contextmanager
    def loaded(self, pair: Pair, device: str, numerics: Numerics = EXACT) -> Iterator[System]:
        """An object stays open: it is the caller's."""
        system = self.load(pair, device, numerics)
        try:
            yield system
        finally:
            if system is not self.given:
                close(system)
