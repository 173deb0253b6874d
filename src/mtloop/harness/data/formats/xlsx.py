"""An xlsx workbook, of which one sheet is read as a table."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from itertools import chain, islice
from typing import Any, BinaryIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import listed
from mtloop.harness.data.formats.markup import root_in
from mtloop.harness.data.lines import opened
from mtloop.harness.data.table import ROWS_TO_HEADER, Row, Table, TableFile, find_header

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_PACKING_RATIO = 200  # spreadsheets pack text to about a tenth
_HARMLESS_BYTES = 10_000_000
_MAX_ROWS = 1_048_576  # the format's own limit


@contextmanager
def read_table(file: TableFile) -> Iterator[Table]:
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

        tables = {sheet.title: _table(book, sheet.title, file) for sheet in _sheets(book(False), file)}
        yield tables[_choose(tables, file)]


@contextmanager
def _refusing_damage(file: TableFile) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl has no exception of its own for a damaged file
        raise InputError(f"{file.path} is not a whole xlsx workbook: save it again as xlsx or CSV.") from None


def _refuse_bombs(stream: BinaryIO, file: TableFile) -> None:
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


def _sheets(book: Any, file: TableFile) -> list[Any]:
    sheets = list(book.worksheets)
    if (name := file.sheet) is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    found = [sheet for sheet in sheets if sheet.title.strip().casefold() == name.casefold()]
    if found := found or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == name]:
        return found
    titles = listed(sheet.title for sheet in sheets)
    raise InputError(f"{file.path} has no sheet {name!r:.60}: give --column sheet= one of {titles}.")


def _choose(tables: dict[str, Table], file: TableFile) -> str:
    weights = {title: min(2, file.weigh(one.header.cells)) if one.header else 0 for title, one in tables.items()}
    best = [title for title, table in tables.items() if table.top and weights[title] == max(weights.values())]
    if not best:
        raise InputError(f"{file.path} is empty: give a file with segments.")
    if len(best) > 1:
        raise InputError(f"{file.path} has the sheets {listed(best)}: choose one with --column sheet=NAME.")
    return best[0]


def _table(book: Any, title: str, file: TableFile) -> Table:
    rows = _rows(book, title, file)
    first = list(islice(rows, ROWS_TO_HEADER))
    top = [row for row in first if any(row.cells)]
    header = find_header(top, file.weigh)
    below = chain(first[header.number if header else 0 :], rows)
    return Table(file.path, header, below, top, [f"The sheet is {title}."], in_sheet=True)


def _rows(book: Any, title: str, file: TableFile) -> Iterator[Row]:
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
            yield Row(number, [_stored(cell) if file.measurements else _text(cell) for cell in cells])


def _result(cell: Any, saved: Any, file: TableFile) -> Any:
    """Libraries and spreadsheets take a text that begins with = for a formula, which then has no result."""
    if cell.data_type == "f" and (saved.data_type == "e" or (saved.value is None and saved.data_type == "n")):
        file.doubt("formulas without a result, which are read as text", f"cell {cell.coordinate}")
        return cell if isinstance(cell.value, str) else saved
    return saved


def _text(cell: Any) -> str:
    """A number is as its cell shows it. Dates are in ISO form, as their look depends on the reader's country."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"(_x000D_|\r)\n?", "\n", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _formatted(Decimal(f"{value:.15g}" if isinstance(value, float) else value), cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, datetime | time):
        return str(value) if value.second else str(value).removesuffix(":00")
    return str(value)


def _stored(cell: Any) -> str:
    """A number has all its digits, and a duration is written as H:MM:SS."""
    value = cell.value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, time):
        return value.isoformat()
    return f"{value:.15g}" if type(value) in (int, float) else _text(cell)


def _formatted(value: Decimal, form: str) -> str:
    if not (found := re.fullmatch(r"(#,##)?(0{1,30})(?:\.(0{1,30}))?(%?)", form)):
        return f"{value:f}"
    grouped, whole, decimals, percent = found.groups("")
    step = Decimal(1).scaleb(-len(decimals))
    value = (value * (100 if percent else 1)).quantize(step, context=Context(400, ROUND_HALF_UP))
    width = len(whole) + len(decimals) + bool(decimals)
    return f"{value:0{width}{',' if grouped else ''}f}{percent}"
