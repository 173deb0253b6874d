"""Results go to standard output and messages to standard error. Users' text is never read as markup."""

import json
import logging
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mtloop.harness.reports.formats import as_text, printable
from mtloop.harness.reports.tables import AnyTable, Layout

if TYPE_CHECKING:
    from mtloop import Report


def print_tables(tables: Sequence[AnyTable]) -> None:
    from rich.console import Console

    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    for table in tables:
        console.print(printable(table.title), style="bold", end="\n\n")
        print(as_text(table, console), end="\n\n")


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
    print_layout(Layout(tables, [*notes, *report.printed_signatures()]))


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False), flush=True)


def print_notes(*notes: str) -> None:
    print("\n".join(printable(note) for note in notes if note))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())
