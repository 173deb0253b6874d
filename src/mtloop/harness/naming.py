"""Systems by name: KIND or KIND:key=value,… A kind is an entry point in the group mtloop.systems."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, Self, get_origin

from pydantic import TypeAdapter, ValidationError

from mtloop.harness.errors import InputError
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import System

_OPTION = re.compile(r'\s*([\w-]+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^,"][^,]*))(?:,|$)')
_GIVEN_BY_THE_RUN = ("pair", "device")


def kinds() -> dict[str, Callable[[], Any]]:
    """For each installed kind, a function that imports it."""
    return {point.name: point.load for point in entry_points(group="mtloop.systems")}


def options_of(factory: Callable[..., System]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(factory, eval_str=True).parameters
    return {name: parameter for name, parameter in parameters.items() if name not in _GIVEN_BY_THE_RUN}


@dataclass(frozen=True)
class Named:
    """A system whose name and options have been checked, but which is not loaded yet."""

    label: str
    factory: Callable[..., System]
    options: Mapping[str, Any]

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, _, rest = (part.strip() for part in text.partition(":"))
        if (load := kinds().get(kind.lower())) is None:
            raise InputError(f"There is no system {kind!r}: choose from {', '.join(sorted(kinds()))}.")
        given = _split_options(rest, text)
        label = given.pop("name", [text])[-1]
        factory = load()
        return cls(label, factory, _typed_options(kind, given, options_of(factory)))

    def load(self, pair: Pair, device: str) -> System:
        wanted = inspect.signature(self.factory).parameters
        context = {name: value for name, value in (("pair", pair), ("device", device)) if name in wanted}
        return self.factory(**context, **self.options)


def _split_options(rest: str, text: str) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    while rest:
        if not (found := _OPTION.match(rest)):
            raise InputError(f"Cannot read {rest!r} in the system {text!r}: write KIND:key=value,key=value.")
        key, quoted, bare = found.groups()
        given.setdefault(key.replace("-", "_"), []).append(bare.strip() if bare else quoted.replace('""', '"'))
        rest = rest[found.end() :]
    return given


def _typed_options(kind: str, given: dict[str, list[str]], offered: dict[str, inspect.Parameter]) -> dict[str, Any]:
    others = next((offer for offer in offered.values() if offer.kind is offer.VAR_KEYWORD), None)
    options = {}
    for key, values in given.items():
        if (offer := offered.get(key, others)) is None:
            raise InputError(f"The system {kind} has no option {key}: choose from {', '.join([*offered, 'name'])}.")
        annotation = Any if offer.annotation is offer.empty else offer.annotation
        as_list = len(values) > 1 or get_origin(annotation) in (list, tuple, Sequence)
        try:
            options[key] = TypeAdapter(annotation).validate_python(values if as_list else values[0])
        except ValidationError as error:
            remedy = error.errors()[0]["msg"].replace("Input", "it").replace("Value error, ", "")
            raise InputError(f"The system {kind} cannot take {key}={','.join(values)}: {remedy}.") from None
    for key, offer in offered.items():
        if offer.default is offer.empty and offer is not others and key not in options:
            raise InputError(f"The system {kind} needs an option: write {kind}:{key}=VALUE.")
    return options
