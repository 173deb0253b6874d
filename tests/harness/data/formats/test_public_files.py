"""Files that other tools wrote, held to what their markup says and to plain readings with other parsers."""

import re
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.data

# The pair, how many are read and skipped, and one segment's number, source and reference.
EXPECTED = {
    "tmx/ImportTest2A.tmx": (
        "en-fr",
        7,
        0,
        7,
        "Some text with a part highlighted.",
        "Du texte avec une portion délimitée.",
    ),
    "tmx/Paragraph_TM.tmx": (
        "en-de",
        7,
        0,
        2,
        "Touch Retry to resume the procedure.",
        "Zur Fortsetzung des Verfahrens 'Wiederholen' drücken.",
    ),
    "tmx/header_with_prop_and_note.tmx": ("en-fr", 1, 0, 1, "Click to start.", "Cliquez pour commencer."),
    "tmx/html_test.tmx": ("en-fr", 11, 0, 10, "Before After.", "Fore efter."),
    "vendor-xliff/segment-states.sdlxliff": ("it-en", 5, 26, 5, "Segmento 7", "Segment 7"),
    "vendor-xliff/test.mxliff": (
        "en-ja",
        2,
        0,
        2,
        "This library wraps Memsoruce API for Python.",
        None,  # a memory's match that nobody has confirmed
    ),
    "vendor-xliff/test1.docx.sdlxliff": ("en-fr", 6, 0, 4, "And more.", "Et plus."),
    "xliff12/Manual-12-AltTrans.xlf": ("en-fr", 2, 5, 1, "Text number 2", "Texte numéro 2."),
    "xliff12/StatusSample.docx.xlf": ("en-pl", 3, 5, 3, "Locked segment", "Locked segment"),
    "xliff12/file-with-nested-group.xliff": ("ru-sk", 5, 0, 1, "Bla Bla", "Ble Ble"),
    "xliff12/segmented.xlf": ("en-de", 3, 0, 3, "Segment two.", "Segment zwei."),
    "xliff20/everything-core.xlf": ("en-fr", 2, 3, 2, "Segment's content.", "Contenu du segment."),
    "xliff20/okapi-test01.xlf": ("en-fr", 2, 3, 1, "Sample segment.", "Exemple de segment."),
    "xliff20/sample1.xlf": ("en-de", 1, 0, 1, "Press the TAB key.", "Drücken Sie die TAB-TASTE."),
    "xliff20/sourceOnly.xlf": ("en-de", 1, 0, 1, "source", None),
    "xliff20/withCDataSections.xlf": ("en-fr", 1, 0, 1, "source & and < etc.", "target & and < etc."),
}
WMT_XML = {"wmt-xml/sample-src-multirefs.xml": 59, "wmt-xml/sample-src-ref.xml": 1000}
WMT_SGML = {
    "source": "wmt-sgm/newstest2019-ende-src.en.sgm",
    "reference": "wmt-sgm/newstest2019-ende-ref.de.sgm",
    "draft": "wmt-sgm/newstest2019.msft-WMT19-document-level.6808.en-de.sgm",
}


@pytest.fixture
def formats(data):
    return data / "formats"


def test_every_file_is_covered(formats):
    names = {path.relative_to(formats).as_posix() for path in formats.glob("*/*")}
    assert names == {*EXPECTED, *WMT_XML, *WMT_SGML.values()}


@pytest.mark.parametrize("name", EXPECTED)
def test_tmx_and_xliff(command, formats, name):
    pair, count, skipped, number, *texts = EXPECTED[name]
    shown = command("data show --json", formats / name).json
    assert (shown["settings"]["pair"], len(shown["rows"])) == (pair, count)
    assert sum(one["count"] for one in shown["settings"]["skipped"]) == skipped
    assert [shown["rows"][number - 1][key] for key in ("source", "reference")] == texts
    drafts = [row["draft"] for row in shown["rows"] if row["draft"] is not None]
    assert drafts == ["This is machine translation."] * name.endswith(".mxliff")
    assert "--pair" in command("data show --pair fi-et", formats / name).refusal


def test_a_file_that_contradicts_itself_is_read_as_either_pair_with_a_warning(command, formats):
    shown = command("data show --json --pair en-es", formats / "xliff12/file-with-nested-group.xliff")
    assert len(shown.rows) == 5
    assert "Warning" in shown.err


@pytest.mark.parametrize("name", WMT_XML)
def test_wmt_xml(command, formats, name):
    expected = []
    for document in ElementTree.parse(formats / name).iterfind("doc[ref]"):
        sides = [[segment.text.strip() for segment in side.iter("seg")] for side in document]
        expected += [[document.get("id"), *texts] for texts in zip(*sides, strict=True)]
    rows = command("data show --json", formats / name).rows
    assert [[row["document"], row["source"], row["reference"], *row["other_references"]] for row in rows] == expected
    assert len(rows) == WMT_XML[name]


@pytest.mark.parametrize("given", WMT_SGML)
def test_wmt_sgml(command, formats, given):
    rows = command("data show --json", formats / WMT_SGML[given]).rows
    for role, name in WMT_SGML.items():
        texts = [text.strip() for text in re.findall(r"<seg.*?>(.*)</seg>", (formats / name).read_text("utf-8"))]
        assert [row[role] for row in rows] == (texts if role != "draft" or given == role else [None] * 75)


def test_a_real_phrase_jobs_pre_translations_can_be_chosen_as_drafts(command, data):
    path = data / "timed" / "phrase-job-1.mxliff"
    offered = ElementTree.parse(path).iterfind(".//{*}alt-trans[@origin='memsource-tm']/{*}target")
    rows = command("data show --json --column draft=memsource-tm", path).rows
    assert [row["draft"] for row in rows] == [one.text and one.text.strip() for one in offered]
