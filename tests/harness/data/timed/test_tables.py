import csv
import gzip
import json
from datetime import timedelta
from pathlib import Path

import pytest
from openpyxl import Workbook
from support.timed_files import HEADER, ROWS, fields, loaded, refusal, saved

CELLS = list(csv.reader([HEADER, *ROWS]))
OBJECTS = [
    {key: float(cell) if key == "seconds" else cell for key, cell in zip(CELLS[0], row, strict=True) if cell}
    for row in CELLS[1:]
]


def workbook(time, form):
    book = Workbook()
    book.active.append(CELLS[0])
    for row in CELLS[1:]:
        book.active.append([*row[:-1], time(float(row[-1]))])
        book.active.cell(book.active.max_row, len(row)).number_format = form
    book.save("t.xlsx")
    return "t.xlsx"


def zipped():
    Path("t.csv.gz").write_bytes(gzip.compress("\n".join([HEADER, *ROWS]).encode()))
    return "t.csv.gz"


SAVED_AS = {
    "tabs": lambda: saved("t.tsv", *("\t".join(row) for row in CELLS)),
    "semicolons": lambda: saved("t.csv", *(";".join([*row[:-1], row[-1].replace(".", ",")]) for row in CELLS)),
    "titled": lambda: saved("t.csv", "\ufeffTimes of March\r", "\r", *(f"{row}\r" for row in [HEADER.upper(), *ROWS])),
    "totalled": lambda: saved(
        "t.csv", HEADER, *ROWS[:2], "Marta,,Total,,,,42.5", HEADER, *ROWS[2:], "Total,,,,,,92.75"
    ),
    "other headings": lambda: saved(
        "t.csv", "Translator,Seg ID,Engine,Source (en),MT output,Target (de),Time (s)", *ROWS
    ),
    "jsonl": lambda: saved("t.jsonl", *map(json.dumps, OBJECTS)),
    "json": lambda: saved("t.json", json.dumps(OBJECTS, indent=1)),
    "gzip": zipped,
    "xlsx that shows whole seconds": lambda: workbook(float, "0"),
    "xlsx with durations": lambda: workbook(lambda seconds: timedelta(seconds=seconds), "[h]:mm:ss"),
}


def test_each_role_is_read():
    found = loaded(saved("t.csv", f"{HEADER},document,reference,keystrokes,words", f"{ROWS[1]},pets,Sie ruht.,6,5"))
    assert fields(found, "person", "segment", "condition", "document") == [("Marta", "2", "deepl", "pets")]
    assert fields(found, "draft", "final", "reference") == [
        ("Die Katze schläft.", "Die alte Katze schläft.", "Sie ruht.")
    ]
    assert fields(found, "ms", "words", "keystrokes") == [(12_500, 5, 6)]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_gives_the_same_measurements_however_it_was_saved(form):
    assert loaded(SAVED_AS[form]()).fingerprint() == loaded(saved("clean.csv", HEADER, *ROWS)).fingerprint()


def test_decimal_commas_are_counted():
    assert "Times with a decimal comma: 2." in loaded(SAVED_AS["semicolons"]()).files[0].file.account.notes


def test_columns_are_named_or_numbered():
    named = loaded(
        saved("a.tsv", "who\tlen\tt", "T1\t7\t900"), columns={"person": "WHO", "words": "2", "milliseconds": "t"}
    )
    numbered = loaded(saved("b.tsv", "T1\t7\t900"), columns={"person": "1", "words": "2", "milliseconds": "3"})
    assert fields(named, "person", "words", "ms") == fields(numbered, "person", "words", "ms") == [("T1", 7, 900)]


def test_a_segment_that_reads_total_is_no_sum():
    found = loaded(saved("t.csv", HEADER, ROWS[0], "Marta,2,scratch,Total,,Summe,30"))
    assert fields(found, "source") == [("The dog barks.",), ("Total",)]


def test_a_critt_table_is_known_by_its_columns():
    header = "Id,STseg,SL,TL,Task,Text,Part,Dur,FDur,TokS,String"
    found = loaded(saved("a.sg", header, "1,1,en,da,T,3,P01,900,1,4,x_y", "1,1,en,da,P,4,P03,700,1,5,z"))
    assert (str(found.pair), found.tasks) == ("en-da", {"T": "scratch", "P": "post-edit"})
    assert fields(found, "person", "ms", "words", "sentence", "final") == [
        ("P01", 900, 4, 0, None),
        ("P03", 700, 5, 1, None),
    ]


def test_rows_in_other_languages_are_left_out():
    name = saved("t.csv", f"{HEADER},lp", f"{ROWS[0]},en-de", f"{ROWS[1]},en-fr")
    assert loaded(name, pair="en-fr").left_out == {"in other languages": 1}
    assert "give --pair en-de" in refusal(name, pair="en-cs")


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["person,source,time", "a,b,3"], "--column seconds=NAME"),
        (["person,condition,seconds", "a,b,3"], "--column words=NAME"),
        (["person,words,seconds,ms", "a,2,3,3000"], "both seconds and milliseconds"),
        (["translator,editor,words,seconds", "a,b,2,3"], "could each be the person"),
        ([HEADER, ROWS[0], "Marta,2,deepl,a,b,c,soon"], "line 3 of t.csv are 'soon'"),
        ([HEADER, "Marta,2,deepl,a,b,c,12,5"], "Line 2 of t.csv has 8 cells"),
        ([HEADER, ROWS[0], ",2,deepl,a,b,c,4"], "no person at line 3"),
        ([HEADER, ROWS[0], "Marta,2,,a,b,c,4"], "no condition at line 3"),
        (["person,words,seconds", "a,-2,3"], "give 0 or more"),
        ([HEADER], "no segments"),
        ([HEADER, "Marta,2,deepl,a,b,c,0"], "1 with a time of 0"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(lines, said):
    assert said in refusal(saved("t.csv", *lines))


@pytest.mark.parametrize(
    ("role", "heading", "remedy"),
    [
        ("seconds", "Time (min)", "convert it to seconds"),
        ("seconds", "Hours", "convert it to seconds"),
        ("seconds", "ev_time_ms", "--column milliseconds="),
        ("milliseconds", "Spent [sec]", "--column seconds="),
    ],
)
def test_a_time_headed_in_another_unit_is_read_only_by_its_number(role, heading, remedy):
    name = saved("t.csv", f"person,words,{heading}", "a,5,2")
    assert remedy in refusal(name, columns={role: heading})
    assert fields(loaded(name, columns={role: "3"}), "ms") == [(2000 if role == "seconds" else 2,)]


def test_a_clock_time_needs_all_three_parts():
    assert fields(loaded(saved("a.csv", "person,words,Time (h:mm:ss)", "a,5,0:01:12")), "ms") == [(72_000,)]
    assert "minutes and seconds, or hours and minutes" in refusal(saved("b.csv", "person,words,seconds", "a,5,1:12"))
