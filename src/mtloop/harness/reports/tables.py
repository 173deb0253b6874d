"""A table, before it is drawn for a terminal, a page or a paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

Row = dict[str, Any]


class Column(NamedTuple):
    heading: str
    cell: Callable[[Row], str]
    left: bool = False


def text(heading: str, key: str) -> Column:
    return Column(heading, lambda row: "" if row[key] is None else str(row[key]), left=True)


def number(heading: str, key: str, digits: int = 0) -> Column:
    return Column(heading, lambda row: "" if row.get(key) is None else f"{row[key]:.{digits}f}")


def with_interval(heading: str, key: str, digits: int) -> tuple[Column, Column]:
    def interval(row: Row) -> str:
        bounds = row["intervals"].get(key, ())
        return (" to " if bounds and bounds[0] < 0 else "–").join(f"{bound:.{digits}f}" for bound in bounds)

    return number(heading, key, digits), Column("95%", interval)


def p_value(key: str) -> Column:
    return Column("p", lambda row: spelled_p(row["p"].get(key)))


def spelled_p(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    sections: Sequence[Sequence[Row]]

    @cached_property
    def shown(self) -> list[Column]:
        """Columns that hold nothing are left out."""
        return [column for column in self.columns if any(column.cell(row) for rows in self.sections for row in rows)]

    def cells(self) -> list[list[list[str]]]:
        return [[[column.cell(row) for column in self.shown] for row in rows] for rows in self.sections if rows]
