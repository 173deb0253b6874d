"""One table reads alike in every format."""

import json
from math import isnan
from pathlib import Path

import pytest
from openpyxl import Workbook
from support.data_files import tmx

from mtloop import InputError
from mtloop.harness.data.formats.registry import read_table
from mtloop.harness.data.table import TableFile, number_in

LINES = [["Times of March"], ["Person", "Seconds"], ["Ana", "1.5"], [], ["Bo", "20"]]


def saved(name):
    path = Path(name)
    if path.suffix == ".xlsx":
        book = Workbook()
        for cells in LINES:
            book.active.append(cells)
        book.save(path)
    elif path.suffix == ".jsonl":
        objects = [json.dumps(dict(zip(LINES[1], cells, strict=True))) if cells else "" for cells in LINES[2:]]
        path.write_text("\n".join(["", "", *objects]))
    else:
        path.write_text("\n".join(map({".csv": ",", ".tsv": "\t"}[path.suffix].join, LINES)))
    return path


def table_file(path, prose=True):
    return TableFile(path, "utf-8", lambda cells: 2 * ("Seconds" in cells), prose)


@pytest.mark.parametrize("prose", [True, False])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.jsonl"])
def test_every_format_gives_the_same_cells_and_row_numbers(name, prose):
    with read_table(table_file(saved(name), prose)) as table:
        rows = {row.number: table.by_heading(row) for row in table.rows if any(row.cells)}
    assert rows == {3: {"person": "Ana", "seconds": "1.5"}, 5: {"person": "Bo", "seconds": "20"}}


def test_a_format_without_rows_is_refused():
    Path("a.tmx").write_text(tmx([("en", "a"), ("de", "b")]))
    with pytest.raises(InputError, match="is TMX, which is no table"):
        read_table(table_file(Path("a.tmx")))


@pytest.mark.parametrize(("cell", "number"), [("1.5", 1.5), ("-1,5", -1.5), ("0,125", 0.125), ("1e2", 100)])
def test_a_number_may_have_a_decimal_comma(cell, number):
    assert number_in(cell) == number


@pytest.mark.parametrize("cell", ["", "good", "1,500", "-1,500", "1,234.5", "1_0"])
def test_what_is_no_number_or_might_mark_thousands_is_nan(cell):
    assert isnan(number_in(cell))
