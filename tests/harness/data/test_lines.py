import gzip
from pathlib import Path

import pytest

from mtloop import InputError
from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.data.lines import read_lines

CLEAN = "Grüße\n\nzwei Wörter\n"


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


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("words", ["data show a.txt", "score --hypothesis a.txt --reference a.txt"])
def test_a_byte_order_mark_gives_advice_that_works(command, words, encoding):
    Path("a.txt").write_bytes("\ufeffsource\treference\r\nDoor\tTür\r\n".encode(encoding))
    advice = command(words).refusal.partition("give ")[2].strip(".\n")
    assert advice == f"--encoding {encoding[:6]}"
    assert command(words, advice, "--json").rows
