"""Logged post-editing times."""

from math import inf
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.formats.registry import read_table
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.table import Row, Table, TableFile, number_in

_HEADING = "seconds"


def read_times(path: Path, encoding: str) -> list[float]:
    """Seconds: one number a line, or a CSV or TSV table with a column `seconds`."""
    file = TableFile(path, encoding, lambda cells: 2 * (_HEADING in map(str.lower, cells)), prose=False)
    with read_table(file, "csv") as table:
        if table.header:
            table.refuse_repeated([_HEADING])
            # An empty row may be a lost time, but then the count no longer fits the segments.
            return [_seconds(_cell(row, table), row.number, path) for row in table.rows if any(row.cells)]
    lines = list(read_lines(path, encoding))
    while lines and not lines[-1]:
        lines.pop()
    return [_seconds(line, number, path) for number, line in enumerate(lines, 1)]


def _cell(row: Row, table: Table) -> str:
    if table.overflows(row) or any(table.headings[len(row.cells) :]):
        raise InputError(
            f"Line {row.number} of {table.path} does not have the header's {len(table.headings)} cells: "
            "fill in the row, and quote cells with separators."
        )
    return table.by_heading(row)[_HEADING]


def _seconds(cell: str, number: int, path: Path) -> float:
    if not 0 <= (seconds := number_in(cell, lenient=True)) < inf:
        raise InputError(
            f"Line {number} of {path} has no time, but {cell!r:.40}: give seconds such as 12.5, "
            f"one a line or in a column named {_HEADING}."
        )
    return seconds
