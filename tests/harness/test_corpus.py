import gzip
from pathlib import Path

import pytest

from mtloop import InputError
from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.testset import read_texts

CLEAN = "Grüße\n\nzwei Wörter\n"


def read_segments(*given):
    return read_texts(*given).segments


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf", CLEAN.replace("\n", "\r\n").encode()),
        ("cr", CLEAN.replace("\n", "\r").encode()),
        ("mark", CLEAN.encode("utf-8-sig")),
        ("unended", CLEAN.rstrip().encode()),
        ("padded", CLEAN.replace("\n", " \t\n").encode()),
        ("packed.gz", gzip.compress(CLEAN.encode())),
        ("PACKED.GZ", gzip.compress(CLEAN.encode("utf-8-sig"))),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name, content):
    Path(name).write_bytes(content)
    assert list(read_lines(Path(name))) == ["Grüße", "", "zwei Wörter"]


@pytest.mark.parametrize("character", ["\x85", "\u2028", "\u2029", "\f", "\v", "\r"])
def test_only_a_line_feed_ends_a_line(write, character):
    assert list(read_lines(Path(write("f", [f"a{character}b", "c"])))) == [f"a{character}b", "c"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(encoding):
    Path("other.de").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"other\.de.*--encoding"):
        list(read_lines(Path("other.de")))
    assert list(read_lines(Path("other.de"), encoding)) == ["Grüße", "", "zwei Wörter"]


@pytest.mark.parametrize("content", [b"plain text", gzip.compress(b"line\n" * 100)[:-12]])
def test_a_damaged_gzip_file_is_refused(content):
    Path("f.gz").write_bytes(content)
    with pytest.raises(InputError, match="not a whole gzip file"):
        list(read_lines(Path("f.gz")))


def test_an_endless_line_is_refused(write):
    with pytest.raises(InputError, match="Line 2 of f "):
        list(read_lines(Path(write("f", ["a", "b" * (MAX_LINE_CHARACTERS + 1)]))))


@pytest.mark.parametrize("limit", [None, 5])
def test_unequal_files_are_refused_with_names_and_counts(write, limit):
    with pytest.raises(InputError, match=r"a\.en has 1,997 and a\.de has 1,996"):
        read_segments(write("a.en", ["x"] * 1997), write("a.de", ["y"] * 1996), None, "utf-8", limit)


def test_empty_lines_at_the_end_are_no_segments(write):
    segments = read_segments(write("s", ["a", "", "b", "", ""]), write("r", ["c", "d", "e", ""]), None, "utf-8")
    assert [(one.source, one.reference) for one in segments] == [("a", "c"), ("", "d"), ("b", "e")]


def test_a_corpus_without_text_is_refused(write):
    with pytest.raises(InputError, match="no text in s"):
        read_segments(write("s", []), write("r", [""]), None, "utf-8")


@pytest.mark.data
def test_real_training_text_stays_aligned(data):
    folder = data / "news" / "en-de"
    assert len(read_segments(folder / "train.en.gz", folder / "train.de.gz", None, "utf-8")) == 32_892


@pytest.mark.parametrize("side", range(3))
def test_decomposed_accents_are_kept_and_warned_of_once(side, caplog):
    sides = [["eins", "Gr\u00fc\u00dfe", "sch\u00f6n"] for _ in range(3)]
    read_segments(*sides, "utf-8")
    assert not caplog.messages
    sides[side] = ["eins", "Gru\u0308\u00dfe", "scho\u0308n"]
    segments = read_segments(*sides, "utf-8")
    assert [(one.source, one.reference, one.draft) for one in segments] == list(zip(*sides, strict=True))
    [warning] = caplog.messages
    assert f"Line 2 of the {('source', 'reference', 'draft')[side]} " in warning


@pytest.mark.parametrize("reference", [[["nested"]], [float("nan")], [None], [b"bytes"], None, 7])
def test_lines_that_are_not_text_are_refused(reference):
    with pytest.raises(InputError, match="reference"):
        read_segments(["one"], reference, None, "utf-8")
