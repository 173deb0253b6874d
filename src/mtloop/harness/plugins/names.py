"""Systems, editors and metrics by name: KIND or KIND:key=value,… A kind is an entry point, or a user's class."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Numerics
from mtloop.harness.plugins.user_code import blaming, find_class

OWN_CLASS = "python"
_OPTION = re.compile(r'\s*([\w-]+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^,"][^,]*))(?:,|$)')
_SHORT_FOR_OWN_CLASS = re.compile(r"\s*((?:[^=]+\.[pP][yY]|[\w.]+):[\w.]+)\s*(?:,|$)")
_GIVEN_BY_THE_RUN = ("pair", "device")


def kinds(group: str = "mtloop.systems") -> dict[str, Callable[[], Any]]:
    """For each installed kind, a function that imports it."""
    return {point.name.lower(): point.load for point in entry_points(group=group)}


def options_of(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    try:
        parameters = inspect.signature(factory, eval_str=True).parameters
    except NameError:  # an annotation that is imported for type checkers alone
        parameters = inspect.signature(factory).parameters
    offered = (one for one in parameters.values() if one.kind is not one.VAR_POSITIONAL)
    return {one.name: one for one in offered if one.name not in _GIVEN_BY_THE_RUN and one.annotation is not Numerics}


def parse_name(
    text: str, noun: str, installed: Mapping[str, Callable[[], Any]]
) -> tuple[str, Callable[..., Any], dict[str, Any], dict[str, str] | None]:
    """The label, factory, options and origin of a system, an editor or a metric, as `noun` says."""
    kind, given = _kind_and_options(text, noun, installed)
    label, origin = given.pop("name", [text])[-1], None
    if kind.lower() == OWN_CLASS:
        if "class" not in given:
            raise InputError(f"The {noun} {kind} needs an option: write {kind}:class=FILE.py:Class.")
        kind = given.pop("class")[-1]
        factory, origin = find_class(kind)
    elif load := installed.get(kind.lower()):
        with blaming(f"The {noun} {kind}"):
            factory = load()
    else:
        offered = f"choose from {', '.join(sorted(installed))}, or " if installed else ""
        raise InputError(f"There is no {noun} {kind!r}: {offered}give FILE.py:Class.")
    return label, factory, _typed_options(kind, noun, given, options_of(factory)), origin


def _kind_and_options(text: str, noun: str, installed: Iterable[str]) -> tuple[str, dict[str, list[str]]]:
    kind, _, rest = (part.strip() for part in text.partition(":"))
    if noun == "system" and kind.lower() in ("http", "https") and rest.startswith("//"):
        raise InputError("An address is an option of a system: write http:url=ADDRESS, or llm:url=ADDRESS,model=NAME.")
    if kind.lower() not in (OWN_CLASS, *installed) and (short := _SHORT_FOR_OWN_CLASS.match(text)):
        return OWN_CLASS, _split_options(text[short.end() :], text, noun) | {"class": [short[1]]}
    return kind, _split_options(rest, text, noun)


def _split_options(rest: str, text: str, noun: str) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    while rest:
        if not (found := _OPTION.match(rest)):
            raise InputError(f"Cannot read {rest!r} in the {noun} {text!r}: write KIND:key=value,key=value.")
        key, quoted, bare = found.groups()
        given.setdefault(key.replace("-", "_"), []).append(bare.strip() if bare else quoted.replace('""', '"'))
        rest = rest[found.end() :]
    return given


def _typed_options(
    kind: str, noun: str, given: dict[str, list[str]], offered: dict[str, inspect.Parameter]
) -> dict[str, Any]:
    others = next((offer for offer in offered.values() if offer.kind is offer.VAR_KEYWORD), None)
    options = {}
    for key, values in given.items():
        if (offer := offered.get(key, others)) is None:
            raise InputError(f"The {noun} {kind} has no option {key}: choose from {', '.join([*offered, 'name'])}.")
        annotation = _type_of(offer)
        as_list = len(values) > 1 or (get_origin(annotation) or annotation) in (list, tuple, Sequence)
        try:
            options[key] = TypeAdapter(annotation).validate_python(values if as_list else values[0])
        except ValidationError as error:
            remedy = error.errors()[0]["msg"].replace("Input", "it").replace("Value error, ", "")
            raise InputError(f"The {noun} {kind} cannot take {key}={','.join(values)}: {remedy}.") from None
        except PydanticUserError:
            raise InputError(f"The option {key} of {kind} cannot be given as text: annotate it as str.") from None
    for key, offer in offered.items():
        if offer.default is offer.empty and offer is not others and key not in options:
            raise InputError(
                f"The {noun} {kind} needs an option: write {kind}{',' if ':' in kind else ':'}{key}=VALUE."
            )
    return options


def _type_of(offer: inspect.Parameter) -> Any:
    """With no annotation the default decides, or `fast=false` would arrive as a string, which is true."""
    if offer.annotation is not offer.empty and not isinstance(offer.annotation, str):
        return offer.annotation
    return {bool: bool, int: int | float, float: float, list: list, tuple: tuple}.get(type(offer.default), Any)
