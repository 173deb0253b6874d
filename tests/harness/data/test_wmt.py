from pathlib import Path

import pytest
from support.data_files import Read, refusal

from mtloop.harness.data.dataset import Record

SOURCE, REFERENCE = "test-ende-src.en.sgm", "test-ende-ref.de.sgm"


def segs(*texts, first=1):
    return "\n".join(f'<seg id="{number}">{text}</seg>' for number, text in enumerate(texts, first))


XML = f"""<dataset><collection id="general"><doc id="d">
<src lang="en"><p>{segs("a", "b")}</p></src>
<ref lang="de" translator="B"><p>{segs("B1", "B2")}</p></ref>
<ref lang="de" translator="A"><p>{segs("A2", first=2)}{segs("A1")}</p></ref>
<ref lang="fr" translator="A"><p>{segs("F1", "F2")}</p></ref>
<hyp lang="de" system="one"><p>{segs("x1", "x2")}</p></hyp>
<hyp lang="de" system="two"><p>{segs("y1", "y2")}</p></hyp>
</doc><doc id="suite" testsuite="s"><src lang="en"><p>{segs("c")}</p></src></doc></collection></dataset>"""


def sgml(name, kind, *documents, language="de"):
    body = "".join(f'<DOC sysid=x docid="{docid}">\n<p>\n{text}\n</p>\n</doc>\n' for docid, text in documents)
    Path(name).write_text(f'<{kind} setid="test" srclang="any" trglang="{language}">\n{body}</{kind}>\n')
    return name


def test_xml_keeps_documents_and_every_reference_and_matches_by_id():
    read = Read("a.xml", XML)
    assert read.records == [Record("a", "A1", None, "d", ("B1",)), Record("b", "A2", None, "d", ("B2",))]
    assert read.skipped == {"without a translation": (1, "segment 1 of document suite")}
    assert "chooses among one and two" in read.notes


def test_xml_translators_and_systems_are_chosen_by_name():
    assert Read("a.xml", XML, reference="b", draft="two").records[1] == Record("b", "B2", "y2", "d", ("A2",))
    assert Read("a.xml", pair="en-fr").triples == [("a", "F1", None), ("b", "F2", None)]
    assert "one of A and B" in refusal("a.xml", reference="C")
    assert "en-de and en-fr, and not en-cs" in refusal("a.xml", pair="en-cs")
    assert "not de-en" in refusal("a.xml", pair="de-en")


def test_xml_ids_that_do_not_match_up_are_refused():
    assert "segment 3 of document d, which the source lacks" in refusal("a.xml", XML.replace('2">B2', '3">B2'))
    assert "segment 1 of document d twice" in refusal("a.xml", XML.replace('2">b', '1">b'))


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
