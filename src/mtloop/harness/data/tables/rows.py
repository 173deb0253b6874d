"""The segments of a table, be it CSV, TSV or a sheet."""

from functools import partial

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Placed, listed
from mtloop.harness.data.tables.columns import known_headings, lay_out
from mtloop.harness.data.tables.delimited import read_delimited
from mtloop.harness.data.tables.layout import TEXTS
from mtloop.harness.data.tables.table import Table


def read(file: DataFile) -> Placed:
    file.account.format = "delimited text"
    file.take_only((*TEXTS, "document"))
    yield from segments_of(read_delimited(file.path, file.encoding, partial(known_headings, file=file)), file)


def segments_of(table: Table, file: DataFile, in_sheet: bool = False) -> Placed:
    """A sheet's rows may be of any length. In a text file, one of the wrong length has lost its alignment."""
    word = "row" if in_sheet else "line"
    file.account.notes += table.notes
    start, names = table.header or _no_header(table, file, word)
    if not (layout := lay_out(names, file, f"{word} {start}")):
        raise file.other_languages()
    for number, _ in table.head:
        if number < start:
            file.account.skip("above the header", f"{word} {number}")
    needed = 1 + max(column for role, column in layout.places.items() if role in TEXTS)
    for number, cells in table.rows:
        place = f"{word} {number}"
        if not any(cells):
            continue
        if not in_sheet and (len(cells) < needed or any(cells[len(names) :])):
            raise InputError(
                f"Line {number} of {file.path} has {len(cells)} cell{'s' * (len(cells) > 1)} and line {start} has "
                f"{len(names)}: give each row as many, and put quotes around cells with separators or line breaks."
            )
        cells += [""] * (len(names) - len(cells))
        record = layout.record(cells)
        if cells[: len(names)] == names and table.header:
            file.account.skip("repeating the header", place)
        elif not (record.source or record.reference or record.draft):
            file.account.skip("without text", place)
        elif file.admits(layout.languages_of(cells, file, place), place):
            yield place, record


def _no_header(table: Table, file: DataFile, word: str) -> tuple[int, list[str]]:
    if not table.head:
        raise InputError(f"{file.path} is empty: give a file with segments.")
    start, cells = table.head[0]
    if "source" not in file.columns or not all(
        name.isdecimal() for role, name in file.columns.items() if role != "sheet"
    ):
        asked = [repr(name) for role, name in file.columns.items() if role != "sheet" and not name.isdecimal()]
        raise InputError(
            f"{file.path} has no header with {listed(asked) or f'a name such as source or {file.pair.source}'} "
            f"({word} {start} has {listed(repr(cell[:30]) for cell in cells)}): give --column source=NAME "
            "--column reference=NAME, with the numbers 1 and 2 as names if there is no header."
        )
    file.note(f"No header was found, so {word} {start} is a segment.")
    width = max(len(cells) for _, cells in table.head) if word == "row" else len(cells)
    return start, [""] * width
