"""Editors by name, as systems are named, or as objects."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.editors.turn import Editor
from mtloop.harness.plugins.names import parse_name
from mtloop.harness.plugins.user_code import blaming

DEFAULT_ROUNDS = 5


def editor_kinds() -> dict[str, Callable[[], Any]]:
    """For each installed kind, a function that imports it."""
    return {point.name.lower(): point.load for point in entry_points(group="mtloop.editors")}


class Chosen:
    def __init__(self, given: str | Editor) -> None:
        self.editor: Any = given
        self.text = given if isinstance(given, str) else None
        self.origin: dict[str, str] = {}
        self.label = str(getattr(given, "name", type(given).__name__))
        if isinstance(given, str):
            self.label, factory, options, origin = parse_name(given, "editor", editor_kinds())
            with blaming(f"The editor {self.label}"):
                self.editor, self.origin = factory(**options), dict(origin or {})
        if isinstance(self.editor, type) or not callable(getattr(self.editor, "revise", None)):
            raise InputError(f"{given!r:.80} is not an editor: give a name, or an object with a method revise.")
        if self.rounds != "all" and not str(self.rounds).isdecimal():
            raise InputError(f"The editor {self.label} has rounds = {self.rounds!r:.40}: make that 0 or more, or all.")

    @property
    def rounds(self) -> Any:
        """What holds unless --rounds is given."""
        return getattr(self.editor, "rounds", DEFAULT_ROUNDS)

    @property
    def patience(self) -> int | None:
        return None if self.rounds == "all" else int(self.rounds)

    @property
    def provenance(self) -> dict[str, Any]:
        traits = {
            "prefix_only": bool(getattr(self.editor, "prefix_only", False)),
            "figures": list(getattr(self.editor, "figures", ())),
        }
        own = {str(key): str(value) for key, value in getattr(self.editor, "provenance", {}).items()}
        return self.origin | own | {key: value for key, value in traits.items() if value}

    def settings(self, rounds: object) -> dict[str, Any]:
        """What a run stores of it."""
        rounds = self.rounds if rounds is None else rounds
        return {"editor": self.text or self.label, "editor_provenance": self.provenance, "rounds": rounds}
