"""A header and numbered rows, whatever the format. `formats.registry.read_table` makes one from a file."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import nan
from pathlib import Path

from mtloop.harness.core.errors import InputError

ROWS_TO_HEADER = 50  # how far down a header is looked for

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")

Weigh = Callable[[Sequence[str]], int]  # how many of a row's cells are known headings


@dataclass(frozen=True)
class TableFile:
    """A file, and what the reader needs to know about the table in it."""

    path: Path
    encoding: str
    weigh: Weigh
    # In a table of sentences, a TSV cell may begin with a quote of its own, and a JSON number is kept as written.
    prose: bool = True
    sheet: str | None = None  # a workbook's, by name or number
    measurements: bool = False  # a workbook's numbers are read as they are stored, and not as they are shown
    doubt: Callable[[str, str], None] = lambda what, place: None  # is told of cells that may not be what was meant


@dataclass(slots=True)
class Row:
    number: int  # of its first line, or in its sheet or array, from 1
    cells: list[str]  # without outer spaces
    # A row of JSON Lines has headings of its own, and values that need not be text.
    keys: Sequence[str] = ()
    values: Sequence[object] = ()


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row | None
    rows: Iterator[Row]  # those below the header, empty ones too; to be read once
    top: Sequence[Row] = ()  # the first rows that are not empty, titles and header included
    notes: list[str] = field(default_factory=list)  # sentences on how it was read
    in_sheet: bool = False
    keyed: bool = False  # there is no header, and each row has keys
    in_array: bool = False

    @property
    def headings(self) -> list[str]:
        """In lower case."""
        return [cell.lower() for cell in self.header.cells] if self.header else []

    def place(self, row: Row) -> str:
        return f"{'row' if self.in_sheet or self.in_array else 'line'} {row.number}"

    def by_heading(self, row: Row) -> dict[str, str]:
        """The cells under their lower-case headings. Those that a short row lacks are empty."""
        headings = [key.lower() for key in row.keys] if self.keyed else self.headings
        return dict(zip(headings, row.cells + [""] * len(headings), strict=False))

    def overflows(self, row: Row) -> bool:
        """Whether there is text beyond the header's last cell, as when a separator was not quoted."""
        return self.header is not None and any(row.cells[len(self.header.cells) :])

    def refuse_repeated(self, headings: Sequence[str]) -> None:
        found = self.headings
        for heading in headings:
            if heading and found.count(heading) > 1:
                raise InputError(f"{self.path} has two columns named {heading}: rename one.")


def find_header(top: Sequence[Row], weigh: Weigh) -> Row | None:
    """The first row with two known headings. One is enough only below titles, as a text may read "English"."""
    weights = [weigh(row.cells) for row in top]
    for row, weight in zip(top, weights, strict=True):
        if weight > 1:
            return row
    widest_above = 0
    for row, weight in zip(top, weights, strict=True):
        width = sum(map(bool, row.cells))
        if weight and (widest_above < width or widest_above == 1):
            return row
        widest_above = max(widest_above, width)
    return None


def number_in(cell: str) -> float:
    """NaN if there is none. A comma is a decimal comma, unless it might mark thousands."""
    if _MAYBE_THOUSANDS.fullmatch(cell.lstrip("+-")) or "_" in cell:
        return nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return nan
