from support.data_files import Read, refusal, segs

from mtloop.harness.data.dataset import Record

XML = f"""<dataset><collection id="general"><doc id="d">
<src lang="en"><p>{segs("a", "b")}</p></src>
<ref lang="de" translator="B"><p>{segs("B1", "B2")}</p></ref>
<ref lang="de" translator="A"><p>{segs("A2", first=2)}{segs("A1")}</p></ref>
<ref lang="fr" translator="A"><p>{segs("F1", "F2")}</p></ref>
<hyp lang="de" system="one"><p>{segs("x1", "x2")}</p></hyp>
<hyp lang="de" system="two"><p>{segs("y1", "y2")}</p></hyp>
</doc><doc id="suite" testsuite="s"><src lang="en"><p>{segs("c")}</p></src></doc></collection></dataset>"""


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


def test_an_output_whose_tag_is_no_language_is_read_with_a_warning(caplog):
    assert Read("a.xml", XML.replace('"de" system="one"', '"dr" system="one"'), draft="one").records[0].draft == "x1"
    assert 'lang="dr"' in caplog.text


def test_an_output_tagged_as_another_language_is_refused_with_that_tag():
    assert 'lang="da"' in refusal("a.xml", XML.replace('"de" system="one"', '"da" system="one"'), draft="one")
