from pathlib import Path

import pytest
from support.data_files import Read, refusal
from translate.convert import po2tmx

PO = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n\n#: a.c:1\nmsgid "Open, then save"\nmsgstr "Öffnen, dann speichern"\n'


@pytest.mark.parametrize(("name", "above"), [("a.po", ""), ("a.txt", "# Title, year\r\n#, fuzzy\r\n\r\n")])
def test_po_is_named_as_such_and_the_advised_conversion_is_read(name, above):
    message = refusal(name, above + PO)
    assert "gettext PO, which mtloop does not read" in message
    assert "`po2tmx --language CODE IN.po OUT.tmx`" in message
    Path("IN.po").write_text(above + PO, "utf-8")
    po2tmx.main(["--progress=none", "--language", "de", "IN.po", "OUT.tmx"])
    assert Read("OUT.tmx").pairs == [("Open, then save", "Öffnen, dann speichern")]


@pytest.mark.parametrize(
    ("content", "kind"),
    [("SQLite format 3\0", "a database"), ("1\n00:00:01,000 --> 00:00:02,000\nHi\n", "subtitles"), ("%PDF-1", "PDF")],
)
def test_other_files_do_not_pass_for_tables(content, kind):
    assert f"is {kind}" in refusal("a", content)
