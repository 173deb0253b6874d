"""Whose work a timing is and under which condition, where the user says so: by files' names, or in a small table."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, listed
from mtloop.harness.data.formats.registry import format_of
from mtloop.harness.data.timed.tables import read_cells
from mtloop.harness.data.timed.timing import Timing

_PIECE = re.compile(r"(\{[^{}]*\}|\*)")
_FIELDS = {"{person}": "person", "{condition}": "condition", "{engine}": "condition", "{document}": "document"}
_MOST_OPEN_PIECES = 5  # matching takes time exponential in their number


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


class NamePattern:
    """Such as {person}_{condition} or {condition}/*. It is matched against the end of a path, without its suffix."""

    def __init__(self, written: str) -> None:
        self._written, pieces = written, _PIECE.split(written)
        fields = [_FIELDS.get(piece) for piece in pieces[1::2] if piece != "*"]
        if not fields or None in fields or len(set(fields)) < len(fields) or len(pieces[1::2]) > _MOST_OPEN_PIECES:
            raise InputError(
                f"--name-pattern {written!r:.80} cannot be used: give {{person}}, {{condition}} or {{document}} once "
                f"each and * for what does not matter, at most {_MOST_OPEN_PIECES} in all."
            )
        self._pattern = re.compile("".join(map(self._expression, pieces)), re.IGNORECASE)

    def apply(self, timings: Sequence[Timing], path: Path) -> None:
        folders = path.absolute().parent.parts[::-1][: self._written.count("/")][::-1]
        names = ("/".join([*folders, name]) for name in (stem_of(path), path.name))
        if not (found := next(filter(None, map(self._pattern.fullmatch, names)), None)):
            raise InputError(f"The name of {path} does not fit --name-pattern {self._written}: change one of them.")
        fields = found.groupdict()
        for timing in timings:
            timing.person = fields.get("person", timing.person)
            timing.document = fields.get("document", timing.document)
            if not timing.keeps_condition:
                timing.condition = fields.get("condition", timing.condition)

    @staticmethod
    def _expression(piece: str) -> str:
        if piece in _FIELDS:
            return f"(?P<{_FIELDS[piece]}>[^/]+?)"
        return "[^/]*?" if piece == "*" else re.escape(piece)


_KEYS: dict[str, Callable[[Timing, Path], str | None]] = {
    "file": lambda _, path: path.name,
    "person": lambda timing, _: timing.person,
    "document": lambda timing, _: timing.document,
    "segment": lambda timing, _: timing.segment,
    "source": lambda timing, _: timing.source,
}


class JoinedTable:
    """It has a condition, and any of the columns file, person, document, segment and source to find it by."""

    def __init__(self, file: DataFile, suffixes: Sequence[str]) -> None:
        self._path, self._suffixes = file.path, suffixes
        self._conditions: dict[tuple[str, ...], str] = {}
        self._keys: list[str] = []
        for row in read_cells(file, format_of(file.path), [*_KEYS, "condition"]):
            self._keys = [key for key in _KEYS if key in row.of]
            if not self._keys or not (condition := row.of.get("condition")):
                raise InputError(
                    f"{file.path} has no condition at {row.place}, or nothing to find it by: give the columns "
                    f"condition and one or more of {listed(_KEYS)}."
                )
            if self._conditions.setdefault(self._key([row.of[key] for key in self._keys]), condition) != condition:
                raise InputError(
                    f"{file.path} gives a second condition for the same {listed(self._keys)} at {row.place}: "
                    "remove one, or add a column that tells them apart."
                )
        if not self._conditions:
            raise InputError(f"{file.path} has no rows: give one for each condition's files, documents or segments.")

    def apply(self, timings: Sequence[Timing], path: Path) -> None:
        by_unit = not {"segment", "source"}.isdisjoint(self._keys)
        for timing in timings:
            values = [_KEYS[key](timing, path) or "" for key in self._keys]
            condition = self._conditions.get(self._key(values))
            if timing.keeps_condition and not (by_unit and condition):
                continue
            if condition is None:
                wanted = listed(f"{key} {value!r}" for key, value in zip(self._keys, values, strict=True))
                raise InputError(f"{self._path} has no row with {wanted}, for {timing.place} of {path}: add one.")
            timing.condition = condition

    def _key(self, values: Sequence[str]) -> tuple[str, ...]:
        """A file may be written with or without its folder and its suffix."""
        plain = [" ".join(value.casefold().split()) for value in values]
        if self._keys[0] == "file":
            name = Path(re.split(r"[/\\]", plain[0])[-1].removesuffix(".gz"))
            plain[0] = name.stem if name.suffix in self._suffixes else name.name
        return tuple(plain)
