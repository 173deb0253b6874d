"""How a reader says that a model is sound, but not one that our network can be."""

from collections.abc import Mapping
from typing import Any


class Unsupported(Exception):
    """Its message names the feature. Whoever knows the model's name and a remedy makes a sentence of it."""


def expect(settings: Mapping[str, Any], **values: object) -> None:
    """Each of these settings is unset, or has this value."""
    for name, value in values.items():
        if settings.get(name) not in (None, value):
            raise Unsupported(f"{name}={settings[name]}")
