"""The public functions refuse an unknown keyword as they refuse any other bad input."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from mtloop.harness.core.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def unknown_setting(name: str) -> str:
    return f"The settings have an unknown key {name}: correct it, or leave it out."


def checked_keywords(
    refusal: Callable[[str], InputError | str] = unknown_setting,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Python would raise a TypeError, which a caller that catches InputError does not expect."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        known = inspect.signature(function).parameters

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            if unknown := [name for name in keywords if name not in known]:
                raise InputError(str(refusal(unknown[0])))
            return function(*arguments, **keywords)

        return checked

    return decorate
