from pathlib import Path

import pytest
from support.data_files import Read, refusal, segs

from mtloop.harness.data.dataset import Record

SOURCE, REFERENCE = "test-ende-src.en.sgm", "test-ende-ref.de.sgm"


def sgml(name, kind, *documents, language="de"):
    body = "".join(f'<DOC sysid=x docid="{docid}">\n<p>\n{text}\n</p>\n</doc>\n' for docid, text in documents)
    Path(name).write_text(f'<{kind} setid="test" srclang="any" trglang="{language}">\n{body}</{kind}>\n')
    return name


@pytest.mark.parametrize("given", [SOURCE, REFERENCE])
def test_sgml_finds_its_partner_and_matches_by_document_and_id(given):
    sgml(SOURCE, "srcset", ("one", segs("R&D <b> &amp; &quot;x&quot; &copy", "a\x85b\nc")), ("two", segs("")))
    sgml(REFERENCE, "refset", ("two", segs("z")), ("one", segs("y", first=2) + segs("x")))
    assert Read(given).records == [
        Record('R&D <b> & "x" &copy', "x", None, "one"),
        Record("a\x85b\nc", "y", None, "one"),
        Record("", "z", None, "two"),
    ]
    assert "give --pair en-de" in refusal(given, pair="de-en")
    assert "give --pair en-de" in refusal(given, pair="en-fr")


def test_sgml_files_of_other_names_are_named_by_the_option():
    sgml("s.sgm", "srcset", ("d", segs("a")))
    sgml("r.sgm", "refset", ("d", segs("b")))
    sgml("out.sgm", "tstset", ("d", segs("c")))
    assert Read("s.sgm").triples == [("a", None, None)]
    assert Read("s.sgm", reference="r.sgm", draft="out.sgm").triples == [("a", "b", "c")]
    assert "--column source=FILE" in refusal("out.sgm")
    assert "XX-fr" in refusal("s.sgm", reference=sgml("f.sgm", "refset", ("d", segs("b")), language="fr"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (segs("x"), "no reference for segment 2 of document d"),
        (segs("x", "y", "z"), "segment 3 of document d, which the source lacks"),
        (segs("x", "y").replace("x</seg>", "x"), "line 4 of test-ende-ref.de.sgm is not closed"),
    ],
)
def test_sgml_files_that_differ_are_refused(text, said):
    sgml(REFERENCE, "refset", ("d", text))
    assert said in refusal(sgml(SOURCE, "srcset", ("d", segs("a", "b"))))


def test_a_cut_sgml_file_is_refused():
    assert "ends before" in refusal("s.sgm", f'<srcset><doc docid="d">{segs("a")}</doc>')
