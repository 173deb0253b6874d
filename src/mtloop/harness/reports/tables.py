"""A table, before it is drawn for a terminal, a page or a paper.

The command line imports this as it starts, so it imports nothing slow.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

Line = TypeVar("Line", contravariant=True)

_MOST_SYSTEMS = 6  # that a list of runs names in full


@dataclass(frozen=True)
class Column(Generic[Line]):
    heading: str
    cell: Callable[[Line], str]
    left: bool = False
    link: Callable[[Line], str | None] | None = None  # the address that a cell leads to, in HTML

    def linked(self, link: Callable[[Line], str | None]) -> "Column[Line]":
        return replace(self, link=link)


def text(heading: str, value: Callable[[Line], object]) -> Column[Line]:
    return Column(heading, lambda line: "" if (found := value(line)) is None else str(found), left=True)


def number(heading: str, value: Callable[[Line], float | None], digits: int = 0) -> Column[Line]:
    return Column(heading, lambda line: "" if (found := value(line)) is None else f"{found:.{digits}f}")


def count(heading: str, value: Callable[[Line], int]) -> Column[Line]:
    """Of something that should not happen, so 0 is left blank."""
    return Column(heading, lambda line: str(value(line) or ""))


def interval(bounds_of: Callable[[Line], Sequence[float] | None], digits: int) -> Column[Line]:
    def cell(line: Line) -> str:
        bounds = bounds_of(line) or ()
        return (" to " if bounds and bounds[0] < 0 else "–").join(f"{bound:.{digits}f}" for bound in bounds)

    return Column("95%", cell)


@dataclass(frozen=True)
class Table(Generic[Line]):
    title: str
    columns: Sequence[Column[Line]]
    sections: Sequence[Sequence[Line]]
    backs_verdict: bool = False  # a verdict may rest on it, as on the main table

    @cached_property
    def shown(self) -> list[Column[Line]]:
        """Columns that hold nothing are left out."""
        return [column for column in self.columns if any(column.cell(one) for lines in self.sections for one in lines)]

    def cells(self) -> list[list[list[str]]]:
        return [[[column.cell(line) for column in self.shown] for line in lines] for lines in self.sections if lines]


AnyTable = Table[Any]


class Layout(NamedTuple):
    """A result as people read it. The first table is the main one."""

    tables: Sequence[AnyTable]
    notes: Sequence[str] = ()


def key_text(heading: str, key: str) -> Column[Mapping[str, Any]]:
    """For a listing whose lines are printed as they are with --json."""
    return text(heading, itemgetter(key))


def _first_few(names: Sequence[str]) -> str:
    """A ranking may have hundreds."""
    if len(names) <= _MOST_SYSTEMS:
        return "; ".join(names)
    return f"{'; '.join(names[: _MOST_SYSTEMS // 2])} and {len(names) - _MOST_SYSTEMS // 2} others"


def runs_table(title: str, summaries: Sequence[Mapping[str, Any]]) -> Table[Mapping[str, Any]]:
    columns: list[Column[Mapping[str, Any]]] = [
        number("Run", itemgetter("run")),
        *(key_text(key.title(), key) for key in ("name", "started", "experiment", "pair")),
        number("Segments", itemgetter("segments")),
        Column("Done", lambda run: f"{100 * run['dialogues'] // max(run['dialogues_planned'], 1)}%"),
        text("Now", lambda run: run.get("stage")),
        text("Source", lambda run: Path(run["source"]).name),
        text("Systems", lambda run: _first_few(run["systems"])),
    ]
    return Table(title, columns, [summaries])


def participants_table(title: str, people: Sequence[Mapping[str, Any]]) -> Table[Mapping[str, Any]]:
    columns: list[Column[Mapping[str, Any]]] = [
        *(key_text(key.title(), key) for key in ("participant", "state", "condition")),
        Column("Segments", lambda one: f"{one['segments_done']}/{one['segments']}" if one["segments"] else ""),
        key_text("Last seen", "last_seen"),
    ]
    return Table(title, columns, [people])
