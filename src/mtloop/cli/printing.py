"""Results go to standard output and messages to standard error. Users' text is never read as markup."""

import json
import logging
import re
import sys
from collections.abc import Callable, Sequence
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
        return "–".join(f"{bound:.{digits}f}" for bound in row["intervals"].get(key, ()))

    return number(heading, key, digits), Column("95%", interval)


def p_value(key: str) -> Column:
    return Column("p", lambda row: f"{row['p'][key]:.3f}" if key in row["p"] else "")


def print_table(title: str, columns: Sequence[Column], sections: Sequence[Sequence[Row]]) -> None:
    """Columns that hold nothing are left out. The table is as wide as it needs to be, so no figure is ever cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    shown = [column for column in columns if any(column.cell(row) for rows in sections for row in rows)]
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in shown:
        table.add_column(column.heading, justify="left" if column.left else "right")
    for rows in sections:
        for row in rows:
            table.add_row(*(_printable(column.cell(row)) for column in shown))
        table.add_section()
    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    console.print(_printable(title), style="bold", end="\n\n")
    with console.capture() as drawn:
        console.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), "", sep="\n")


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False), flush=True)


def print_notes(*notes: str) -> None:
    print("\n".join(_printable(note) for note in notes if note))


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _printable(line: str) -> str:
    """A terminal would obey control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], line)
