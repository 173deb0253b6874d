"""An xlsx workbook, of which one sheet is read."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any, BinaryIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Placed, listed
from mtloop.harness.data.lines import opened
from mtloop.harness.data.markup.stream import root_in
from mtloop.harness.data.tables.cells import shown
from mtloop.harness.data.tables.columns import known_headings
from mtloop.harness.data.tables.rows import segments_of
from mtloop.harness.data.tables.table import ROWS_TO_HEADER, Row, Table, find_header

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_PACKING_RATIO = 200  # spreadsheets pack text to about a tenth
_HARMLESS_BYTES = 10_000_000
_MAX_ROWS = 1_048_576  # the format's own limit


def read(file: DataFile) -> Placed:
    file.account.format = "xlsx"
    with ExitStack() as stack:

        @cache
        def book(values: bool) -> Any:
            """openpyxl gives either formulas or their saved results."""
            from openpyxl import load_workbook

            stream = stack.enter_context(opened(file.path))
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it would drop
            with _refusing_damage(file):
                _refuse_bombs(stream, file)
                return load_workbook(stream, read_only=True, data_only=values, keep_links=False)

        tables = {sheet.title: _table(_rows(book, sheet.title, file), file) for sheet in _sheets(book(False), file)}
        title = _choose(tables, file)
        file.note(f"The sheet is {title}.")
        yield from segments_of(tables[title], file, in_sheet=True)


@contextmanager
def _refusing_damage(file: DataFile) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl has no exception of its own for a damaged file
        raise InputError(f"{file.path} is not a whole xlsx workbook: save it again as xlsx or CSV.") from None


def _refuse_bombs(stream: BinaryIO, file: DataFile) -> None:
    archive = zipfile.ZipFile(stream)
    parts = archive.infolist()
    swelling = sum(part.file_size for part in parts if part.file_size > MAX_PACKING_RATIO * part.compress_size)
    if swelling > _HARMLESS_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{file.path} unpacks to over {MAX_PACKING_RATIO} times its size or over {MAX_UNPACKED_BYTES:,} bytes: "
            "save its sheet as CSV."
        )
    for part in parts:
        if part.filename.endswith((".xml", ".rels")) and part.file_size:
            with archive.open(part) as content:
                root_in(content, file.path)


def _sheets(book: Any, file: DataFile) -> list[Any]:
    sheets = list(book.worksheets)
    if (name := file.columns.get("sheet")) is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    found = [sheet for sheet in sheets if sheet.title.strip().casefold() == name.casefold()]
    if found := found or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == name]:
        return found
    titles = listed(sheet.title for sheet in sheets)
    raise InputError(f"{file.path} has no sheet {name!r:.60}: give --column sheet= one of {titles}.")


def _choose(tables: dict[str, Table], file: DataFile) -> str:
    weights = {title: min(2, known_headings(one.header[1], file)) if one.header else 0 for title, one in tables.items()}
    best = [title for title, table in tables.items() if table.head and weights[title] == max(weights.values())]
    if not best:
        raise InputError(f"{file.path} is empty: give a file with segments.")
    if len(best) > 1:
        raise InputError(f"{file.path} has the sheets {listed(best)}: choose one with --column sheet=NAME.")
    return best[0]


def _table(rows: Iterator[Row], file: DataFile) -> Table:
    top = list(islice(rows, ROWS_TO_HEADER))
    head = [row for row in top if any(row[1])]
    header = find_header(head, partial(known_headings, file=file))
    return Table(header, chain(top[header[0] if header else 0 :], rows), head)


def _rows(book: Any, title: str, file: DataFile) -> Iterator[Row]:
    def cells_of(values: bool) -> Iterator[tuple[int, Any]]:
        sheet = book(values)[title]
        sheet.reset_dimensions()  # some writers state them wrongly, and rows would be lost
        yield from enumerate(sheet.iter_rows(), 1)

    results = cells_of(values=True)  # opened only if there is a formula
    with _refusing_damage(file):
        for number, cells in cells_of(values=False):
            if number > _MAX_ROWS:
                raise InputError(f"{file.path} has over {_MAX_ROWS:,} rows, which xlsx does not allow: save it as CSV.")
            if any(cell.data_type == "f" for cell in cells):
                saved = next(row for at, row in results if at == number)
                cells = [_result(cell, value, file) for cell, value in zip(cells, saved, strict=True)]
            yield number, [shown(cell) for cell in cells]


def _result(cell: Any, saved: Any, file: DataFile) -> Any:
    """Libraries and spreadsheets take a text that begins with = for a formula, which then has no result."""
    if cell.data_type == "f" and (saved.data_type == "e" or (saved.value is None and saved.data_type == "n")):
        file.doubt("formulas without a result, which are read as text", f"cell {cell.coordinate}")
        return cell if isinstance(cell.value, str) else saved
    return saved
