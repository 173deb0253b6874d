import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
from openpyxl import Workbook
from support.data_files import Read, refusal

SHEET = "xl/worksheets/sheet1.xml"
CLEAN = [["source", "reference"], ["a", "b"]]


def save(formats=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, form in dict(formats).items():
        sheet[cell].number_format = form
    book.save("a.xlsx")
    return "a.xlsx"


def rewrite(change):
    with zipfile.ZipFile("a.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = change(parts[SHEET].decode()).encode()
    assert changed != parts[SHEET]
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (parts | {SHEET: changed}).items():
            archive.writestr(name, content)
    return "a.xlsx"


def test_a_title_empty_rows_and_other_sheets_make_no_difference():
    rows = [["Test set"], [], [None, "EN", "DE"], [], [None, "NA", " two\nlines "], [None, "null", "x_x000D_\ny"]]
    read = Read(save(Notes=[["Made for a test"]], Data=rows, Empty=[]))
    assert read.pairs == [("NA", "two\nlines"), ("null", "x\ny")]
    assert read.skipped == {"above the header": (1, "row 1")}


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (2024, "General", "2024"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (0.125, "0%", "13%"),
        (1.5, "0.00", "1.50"),
        (7, "000", "007"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (True, "General", "TRUE"),
        (date(2024, 3, 1), "dd.mm.yyyy", "2024-03-01"),
        (datetime(2024, 3, 1, 9, 30), "d/m/yy h:mm", "2024-03-01 09:30"),
        (time(9, 30), "h:mm", "09:30"),
    ],
)
def test_numbers_and_dates_become_text(value, form, text):
    assert Read(save({"B2": form}, Data=[CLEAN[0], ["a", value]])).pairs == [("a", text)]


def test_a_formula_gives_its_result_and_a_text_that_looks_like_one_stays_text(caplog):
    save(Data=[CLEAN[0], ["=1+1 is two", "b"], ["c", "d"], ["e", "=A4"]])
    saved = '<c r="B4" t="str"><f>A4</f><v>e</v></c></row>'
    rewrite(lambda xml: xml[: xml.index('<c r="B4"')] + saved + xml[xml.index("</sheetData>") :])
    assert Read("a.xlsx").pairs == [("=1+1 is two", "b"), ("c", "d"), ("e", "e")]
    assert "1, the first at cell A2" in caplog.text


def test_two_sheets_of_segments_need_a_choice():
    assert "sheets Dev and Test" in refusal(save(Dev=CLEAN, Test=[CLEAN[0], ["c", "d"]]))
    assert Read("a.xlsx", sheet="test").pairs == Read("a.xlsx", sheet="2").pairs == [("c", "d")]
    assert "one of Dev and Test" in refusal("a.xlsx", sheet="Train")


def test_wrongly_stated_dimensions_lose_nothing():
    save(Data=CLEAN)
    assert Read(rewrite(lambda xml: xml.replace("A1:B2", "A1:A1"))).pairs == [("a", "b")]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda xml: xml + " " * 20_000_000, "unpacks to over"),
        (lambda xml: '<!DOCTYPE w [<!ENTITY e SYSTEM "secret.txt">]>' + xml[xml.index("<worksheet") :], "entity e"),
        pytest.param(
            lambda xml: xml.replace('<row r="2"', '<row r="2000000000"'), "over 1,048,576 rows", marks=pytest.mark.slow
        ),
        (lambda xml: xml[: xml.index("</sheetData>")], "not a whole xlsx"),
    ],
)
def test_a_hostile_or_damaged_workbook_is_refused(change, said):
    save(Data=CLEAN)
    assert said in refusal(rewrite(change))


def test_a_cut_workbook_is_refused():
    assert "not a whole xlsx" in refusal("a.xlsx", Path(save(Data=CLEAN)).read_bytes()[:-100])
