"""Logged post-editing times."""

import logging
import re
from math import inf, isclose, isnan
from pathlib import Path
from statistics import fmean, median

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.formats.registry import read_table
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.table import Row, Table, TableFile, number_in

log = logging.getLogger(__name__)

_HEADING = "seconds"
SUMMARY = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt(summe|ergebnis)?|celkem|итого|合计|合計"
    r"|mean|average|avg|median|mittelwert|durchschnitt|moyenne)( (time|seconds))?\W*",
    re.IGNORECASE,
)


def read_times(path: Path, encoding: str) -> list[float]:
    """Seconds: one number a line, or a CSV or TSV table with a column `seconds`."""
    file = TableFile(path, encoding, lambda cells: 2 * (_HEADING in map(str.lower, cells)), prose=False)
    with read_table(file, "csv") as table:
        if table.header:
            table.refuse_repeated([_HEADING])
            return _times_in(table)
    lines = list(read_lines(path, encoding))
    while lines and not lines[-1]:
        lines.pop()
    return [_seconds(line, number, path) for number, line in enumerate(lines, 1)]


def _times_in(table: Table) -> list[float]:
    times: list[float] = []
    # An empty row may be a lost time, but then the count no longer fits the segments.
    for row in (row for row in table.rows if any(row.cells)):
        seconds = _seconds(_cell(row, table), row.number, table.path)
        if not _sums_up(row, seconds, times, table):
            times.append(seconds)
    return times


def _sums_up(row: Row, seconds: float, above: list[float], table: Table) -> bool:
    """A segment's text may read "Total" too, so the figure must bear the label out."""
    texts = [cell for cell in row.cells if cell and isnan(number_in(cell))]
    if not above or len(texts) != 1 or not SUMMARY.fullmatch(texts[0]):
        return False
    figures = sum(above), fmean(above), median(above)
    if not any(isclose(seconds, figure, rel_tol=0.01) for figure in figures):
        raise InputError(
            f"Line {row.number} of {table.path} reads {texts[0]!r}, but is not the sum or the average of the times "
            "above it: remove the row or, if it is a segment's, that word."
        )
    log.warning("Line %d of %s (%s) sums up the times above it, and is left out.", row.number, table.path, texts[0])
    return True


def _cell(row: Row, table: Table) -> str:
    if table.overflows(row) or any(table.headings[len(row.cells) :]):
        raise InputError(
            f"Line {row.number} of {table.path} does not have the header's {len(table.headings)} cells: "
            "fill in the row, and quote cells with separators."
        )
    return table.by_heading(row)[_HEADING]


def _seconds(cell: str, number: int, path: Path) -> float:
    if not 0 <= (seconds := number_in(cell)) < inf:
        raise InputError(
            f"Line {number} of {path} has no time, but {cell!r:.40}: give seconds such as 12.5, "
            f"one a line or in a column named {_HEADING}."
        )
    return seconds
