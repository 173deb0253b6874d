"""CSV and TSV: read as a stream, as people and spreadsheets save them, and written so that no cell is a formula."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import whole_lines
from mtloop.harness.data.table import ROWS_TO_HEADER, Row, Table, TableFile, Weigh, find_header

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}

_Cell = tuple[str, bool]  # its text, and whether it was enclosed in quotes


@contextmanager
def read_table(file: TableFile) -> Iterator[Table]:
    path, encoding, weigh = file.path, file.encoding, file.weigh
    top = list(islice(whole_lines(path, encoding), ROWS_TO_HEADER))
    declared = re.fullmatch(r'"?sep=([^\r\n"])"?[\t,;]*\s*', top[0], re.IGNORECASE) if top else None
    start = 1 if declared else 0
    separators = [declared[1]] if declared else _likeliest_first(path)
    heads = {separator: _head(top, start, separator) for separator in separators}
    separator = max(heads, key=lambda one: _fit(heads[one], weigh))
    if header := find_header(heads[separator], weigh):
        start = header.number - 1

    def lines() -> Iterator[str]:
        return islice(whole_lines(path, encoding), start, None)

    quoted = not file.prose or separator != "\t" or _has_quoted_cells(lines(), has_header=header is not None)
    rows = _quoted_rows(lines(), start, separator, path) if quoted else _plain_rows(lines(), start)
    quotes = "may be enclosed in quotes" if quoted else "quotes are text"
    note = f"Cells are separated by {_SEPARATORS.get(separator, repr(separator))}, and {quotes}."
    yield Table(path, next(rows) if header else None, rows, heads[separator], [note])


def write_rows(rows: Iterable[Mapping[str, Any]], file: TextIO) -> int:
    """The first row's keys are the header."""
    count, table = 0, csv.writer(file, lineterminator="\n")
    for count, row in enumerate(rows, 1):
        if count == 1:
            table.writerow(row)
        table.writerow(map(_written_cell, row.values()))
    return count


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
            head.append(Row(index + 1, cells))
    return head


def _fit(head: Sequence[Row], weigh: Weigh) -> tuple[int, ...]:
    """The right separator gives a header or, failing that, splits most lines alike.

    Of two sure headers the earlier counts, as the later is a row of data that the wrong separator has cut up.
    """
    if header := find_header(head, weigh):
        weight = weigh(header.cells)
        return min(weight, 2), -header.number * (weight > 1), weight, len(header.cells)
    widths = [len(row.cells) for row in head if len(row.cells) > 1]
    return 0, max(map(widths.count, widths), default=0)


def _plain_rows(lines: Iterator[str], start: int) -> Iterator[Row]:
    for number, line in enumerate(lines, start + 1):
        yield Row(number, [cell.strip() for cell in line.split("\t")])


def _quoted_rows(lines: Iterator[str], start: int, separator: str, path: Path) -> Iterator[Row]:
    # Text may hold a lone quote, which must not swallow the rows below it, so what is not strict CSV is refused.
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = start + 1
    try:
        for cells in reader:
            yield Row(number, [cell.strip().replace("\r\n", "\n") for cell in cells])
            number = start + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).partition(" - ")[0]
        raise InputError(
            f"Cannot read the row at line {number} of {path} ({cause}): "
            "enclose cells that hold quotes or line breaks in quotes, and double the quotes inside."
        ) from None


def _has_quoted_cells(lines: Iterator[str], has_header: bool) -> bool:
    """In a TSV file a quote is text, unless a spreadsheet or a CSV library put it there.

    True if every quote in the file is where such a writer puts one, and some cell needed it.
    """
    needed, any_enclosed, width = False, False, 0
    marks = {",", ";"}  # Excel also encloses every cell that holds its list separator, which is one of these
    try:
        for raw, cells in _rows_as_written(lines):
            if not width and has_header and any(enclosed for _, enclosed in cells):
                return True
            if not any(map(str.strip, raw)):
                continue
            width = width or raw[0].count("\t") + 1
            joins = len(raw) > 1 or len(cells) < width
            if joins and all(line.count("\t") == width - 1 for line in raw if line.strip()):
                return False  # two lone quotes would join cells or rows that are whole as they stand
            for text, enclosed in cells:
                if '"' in text and not enclosed:
                    return False
                needed |= enclosed and any(mark in text for mark in '"\t\n')
                any_enclosed |= enclosed
                marks = marks and {mark for mark in marks if (mark in text) == enclosed}
    except csv.Error:
        return False
    return needed or (any_enclosed and bool(marks))


def _rows_as_written(lines: Iterator[str]) -> Iterator[tuple[list[str], list[_Cell]]]:
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    for texts in csv.reader(remembered(), delimiter="\t", strict=True):
        written, at, cells = "".join(raw), 0, []
        for text in texts:
            enclosed = written.startswith('"', at)
            cells.append((text, enclosed))
            at += len(text) + 1 + (text.count('"') + 2 if enclosed else 0)
        yield raw, cells
        raw.clear()


def _written_cell(value: object) -> object:
    """A spreadsheet would run text that looks like a formula. An apostrophe stops it."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text
