"""The one exception that users are meant to see, and the messages that several parts raise it with."""

import errno
import platform
import shlex
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one sentence with the place and the remedy."""


class DiskFullError(InputError):
    """What was being written is lost, and the work can be done again once there is room."""


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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


def require(extra: str, *modules: str) -> None:
    """Call it before importing `modules`, which the extra of that name installs."""
    if missing := [module for module in modules if find_spec(module) is None]:
        command = shlex.join([sys.executable, "-m", "pip", "install", f"mtloop[{extra}]"])
        raise InputError(f"This needs {missing[0]}, from the extra {extra}: install it with {command}")


def require_unix(what: str, remedy: str) -> None:
    """For what must end a whole group of processes, which Windows cannot."""
    if platform.system() == "Windows":
        raise InputError(f"{what} does not work on Windows: {remedy}, or run mtloop under WSL.")
