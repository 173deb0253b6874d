"""CSV and TSV, as people and spreadsheets save them, read as a stream."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import whole_lines
from mtloop.harness.data.tables.quoting import has_quoted_cells
from mtloop.harness.data.tables.table import ROWS_TO_HEADER, Row, Table, Weigh, find_header

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}


def read_delimited(path: Path, encoding: str, weigh: Weigh, prose: bool = True) -> Table:
    """Only in `prose` may a TSV cell begin with a quote of its own."""
    top = list(islice(whole_lines(path, encoding), ROWS_TO_HEADER))
    declared = re.fullmatch(r'"?sep=([^\r\n"])"?[\t,;]*\s*', top[0], re.IGNORECASE) if top else None
    start = 1 if declared else 0
    separators = [declared[1]] if declared else _likeliest_first(path)
    heads = {separator: _head(top, start, separator) for separator in separators}
    separator = max(heads, key=lambda one: _fit(heads[one], weigh))
    if header := find_header(heads[separator], weigh):
        start = header[0] - 1

    def lines() -> Iterator[str]:
        return islice(whole_lines(path, encoding), start, None)

    quoted = not prose or separator != "\t" or has_quoted_cells(lines(), has_header=header is not None)
    rows = _quoted_rows(lines(), start, separator, path) if quoted else _plain_rows(lines(), start)
    quotes = "may be enclosed in quotes" if quoted else "quotes are text"
    note = f"Cells are separated by {_SEPARATORS.get(separator, repr(separator))}, and {quotes}."
    return Table(next(rows) if header else None, rows, heads[separator], [note])


def _likeliest_first(path: Path) -> list[str]:
    return sorted(_SEPARATORS, key=lambda one: one != ("," if ".csv" in map(str.lower, path.suffixes) else "\t"))


def _head(top: Sequence[str], start: int, separator: str) -> list[Row]:
    """A row is tried from every line, so that a lone quote in a title cannot hide the header."""
    head = []
    for index in range(start, len(top)):
        try:
            cells = next(csv.reader(top[index:], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = top[index].split(separator)
        if any(cells := [cell.strip() for cell in cells]):
            head.append((index + 1, cells))
    return head


def _fit(head: Sequence[Row], weigh: Weigh) -> tuple[int, int]:
    """The right separator gives a header or, failing that, splits most lines alike."""
    if header := find_header(head, weigh):
        return weigh(header[1]), len(header[1])
    widths = [len(cells) for _, cells in head if len(cells) > 1]
    return 0, max(map(widths.count, widths), default=0)


def _plain_rows(lines: Iterator[str], start: int) -> Iterator[Row]:
    for number, line in enumerate(lines, start + 1):
        yield number, [cell.strip() for cell in line.split("\t")]


def _quoted_rows(lines: Iterator[str], start: int, separator: str, path: Path) -> Iterator[Row]:
    # Text may hold a lone quote, which must not swallow the rows below it, so what is not strict CSV is refused.
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, [cell.strip().replace("\r\n", "\n") for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).partition(" - ")[0]
        raise InputError(
            f"Cannot read the row at line {number} of {path} ({cause}): "
            "enclose cells that hold quotes or line breaks in quotes, and double the quotes inside."
        ) from None
