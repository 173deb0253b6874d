"""Logged post-editing times."""

import re
from collections.abc import Sequence
from math import inf, nan
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.tables.delimited import read_delimited
from mtloop.harness.data.tables.table import Row

_HEADING = "seconds"
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_times(path: Path, encoding: str) -> list[float]:
    """Seconds: one number a line, or a CSV or TSV table with a column `seconds`."""
    table = read_delimited(path, encoding, _weigh, prose=False)
    if table.header is None:
        lines = list(read_lines(path, encoding))
        while lines and not lines[-1]:
            lines.pop()
        return [_seconds(line, number, path) for number, line in enumerate(lines, 1)]
    header = [cell.lower() for cell in table.header[1]]
    if header.count(_HEADING) > 1:
        raise InputError(f"{path} has two columns named {_HEADING}: rename one.")
    # An empty row may be a lost time, but then the count no longer fits the segments.
    return [_seconds(_cell(row, header, path), row[0], path) for row in table.rows if any(row[1])]


def _weigh(cells: Sequence[str]) -> int:
    return 2 * any(cell.lower() == _HEADING for cell in cells)


def _cell(row: Row, header: list[str], path: Path) -> str:
    number, cells = row
    if any(cells[len(header) :]) or any(header[len(cells) :]):
        raise InputError(
            f"Line {number} of {path} does not have the header's {len(header)} cells: "
            "fill in the row, and quote cells with separators."
        )
    return cells[header.index(_HEADING)]


def _seconds(cell: str, number: int, path: Path) -> float:
    """A comma is a decimal comma, unless it might mark thousands."""
    try:
        seconds = nan if _MAYBE_THOUSANDS.fullmatch(cell) else float(cell.replace(",", "."))
    except ValueError:
        seconds = nan
    if not 0 <= seconds < inf:
        raise InputError(
            f"Line {number} of {path} has no time, but {cell!r:.40}: give seconds such as 12.5, "
            f"one a line or in a column named {_HEADING}."
        )
    return seconds
