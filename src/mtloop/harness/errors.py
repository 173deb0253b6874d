"""The one exception that users are meant to see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one sentence with the place and the remedy."""


def explain(error: "ValidationError") -> str:
    """Every fault that pydantic found, as one phrase."""
    faults = []
    for fault in error.errors():
        key, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "extra_forbidden":
            faults.append(f"an unknown key {key}")
        elif fault["type"] == "missing":
            faults.append(f"no {key}")
        else:
            faults.append(f"a wrong {key or 'setting'} ({message[:1].lower()}{message[1:]})")
    return ", ".join(faults)
