"""Libraries that are installed only on request."""

import shlex
import sys
from importlib.util import find_spec

from mtloop.harness.errors import InputError


def require(extra: str, *modules: str) -> None:
    """Call it before importing `modules`, which the extra of that name installs."""
    if missing := [module for module in modules if find_spec(module) is None]:
        command = shlex.join([sys.executable, "-m", "pip", "install", f"mtloop[{extra}]"])
        raise InputError(f"This needs {missing[0]}, from the extra {extra}: install it with {command}")
