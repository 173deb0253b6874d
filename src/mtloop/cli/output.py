"""Results go to standard output and messages to standard error. Users' text is never read as markup."""

import json
import logging
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mtloop.harness.reports.tables import AnyTable, Layout

if TYPE_CHECKING:
    from mtloop import Report


def print_tables(tables: Sequence[AnyTable]) -> None:
    """Each is as wide as it needs to be, so no figure is ever cut."""
    from rich import box
    from rich import table as rich_table
    from rich.console import Console

    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    for table in tables:
        drawing = rich_table.Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column in table.shown:
            drawing.add_column(column.heading, justify="left" if column.left else "right")
        for rows in table.cells():
            for row in rows:
                drawing.add_row(*map(_printable, row))
            drawing.add_section()
        console.print(_printable(table.title), style="bold", end="\n\n")
        with console.capture() as drawn:
            console.print(drawing)
        print(*(line.rstrip() for line in drawn.get().splitlines()), "", sep="\n")


def print_layout(layout: Layout) -> None:
    print_tables(layout.tables)
    print_notes(*layout.notes)


def print_report(report: "Report", as_json: bool, lay_out: "Callable[[Report], Layout] | None" = None) -> None:
    """By default it is laid out as its experiment says."""
    if as_json:
        print(report.to_json())
        return
    from mtloop.catalogue import layout_of

    tables, notes = (lay_out or layout_of)(report)
    print_layout(Layout(tables, [*notes, *report.signatures.values()]))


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
