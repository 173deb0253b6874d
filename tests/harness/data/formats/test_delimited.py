import csv
import gzip
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.data_files import Read, refusal

ROWS = [("A house, by the lake.", "Ein Haus; am See."), ('Say "yes"', "Sag\n„ja“"), ("NA", "null"), ("007", "1,50")]


def saved(rows=ROWS, header=("source", "reference"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "change",
    [
        lambda text, _: text,
        lambda text, _: "\ufeff" + text.rstrip(),
        lambda text, _: text.replace("\r\n", "\n"),
        lambda text, _: text.replace("\r\n", "\r"),
        lambda text, _: text.replace("Sag\n", "Sag\r\n"),
        lambda text, mark: f"sep={mark}\r\n{text}",
        lambda text, mark: f'"Test set, 5 inch\r\nSource{mark}our shop\r\n{mark}\r\n\r\n{text}',
        lambda text, mark: text.replace("\r\n", f"\r\n{mark}\r\n\r\n"),
        lambda text, mark: mark + text.replace("\r\n", f"{mark}{mark}\r\n{mark}"),
        lambda text, _: text.replace("source", " SOURCE ").replace("reference", "Reference"),
        lambda text, _: text + text.partition("\n")[0],
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_reads_as_the_clean_one(name, separator, change):
    assert Read(name, change(saved(delimiter=separator), separator)).pairs == ROWS


def test_gzip_and_a_named_encoding():
    assert Read("a.csv.GZ", gzip.compress(saved().encode())).pairs == ROWS
    for encoding in ("cp1252", "utf-16"):
        assert "--encoding" in refusal("a.csv", saved().encode(encoding))
        assert Read("a.csv", encoding=encoding).pairs == ROWS
    assert "no text encoding" in refusal("a.csv", encoding="klingon")


@pytest.mark.parametrize(
    "rows",
    [
        [('5" long', "NA"), ("null", "None")],
        [('"It begins', "Es beginnt"), ('and ends."', "und endet.")],
        [("It begins", '"Es beginnt'), ("and ends.", 'und endet."')],
        [('"', '"'), ("a", "b")],
        [('"Open', 'zu"')],
        [('"Yes," he said.', '"Ja", sagte er.')],
        [('"Whole."', '"Ganz."')],
        [('"Yes, all."', '"Ja, alle."'), ("No, none.", "Nein, keine.")],
    ],
)
def test_quotes_in_a_plain_tsv_are_text(rows):
    assert Read("a.tsv", "".join(f"{a}\t{b}\n" for a, b in [("src", "tgt"), *rows])).pairs == rows


def test_quotes_that_a_spreadsheet_put_in_a_tsv_are_not():
    assert Read("a.tsv", 'en\tde\n"Yes, all."\tAlle.\nNo.\t"Nein, keine."\n').pairs[1] == ("No.", "Nein, keine.")
    assert Read("a.tsv", saved([("a", "b")], delimiter="\t", quoting=csv.QUOTE_ALL)).pairs == [("a", "b")]


cells = st.text('ab ,;|"\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@example([(";", 'aa;"'), (";", "aa")], ",")  # cut at semicolons, a row has two headings for Afar
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_what_a_csv_library_writes_comes_back(tmp_path_factory, rows, separator):
    assert Read(tmp_path_factory.getbasetemp() / "any.txt", saved(rows, delimiter=separator)).pairs == rows


@pytest.mark.parametrize("character", ["\x85", "\u2028", "\f", "\r"])
def test_only_a_line_feed_ends_a_row(character):
    assert Read("a.tsv", f"en\tde\na{character}b\tc\n").pairs == [(f"a{character}b", "c")]
