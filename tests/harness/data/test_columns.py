import gzip

import pytest
from support.data_files import Read, refusal

from mtloop.harness.data.dataset import Record


def test_an_empty_cell_stays_aligned_and_an_empty_reference_is_warned_of(caplog):
    assert Read("a.tsv", "en\tde\n\tb\nc\t\ne\tf\n").pairs == [("", "b"), ("c", ""), ("e", "f")]
    assert caplog.messages == ["a.tsv has empty references: 1, the first at line 3."]


@pytest.mark.parametrize(
    "header",
    [
        "source,reference,draft,document",
        "SRC,PE,MT,DocID",
        "Source Text,Post-Edit,Machine Translation,doc_id",
        "src_en,tgt_de,hypothesis,doc",
        "EN-US,de_DE,MT output,Document",
        "English,German (Germany),German (MT),doc",
        "eng_Latn,Deutsch,hyp,doc",
        "Source (en),Target (de),raw_mt,doc",
    ],
)
def test_columns_are_found_by_name_in_any_order(header):
    backwards = ",".join(reversed(header.split(",")))
    read = Read("a.csv", f"id,source_url,mt_score,{backwards}\n1,u,2,d,m,r,s\n")
    assert read.records == [Record("s", "r", "m", "d")]
    assert "not used: 1 (id), 2 (source_url) and 3 (mt_score)" in read.notes


@pytest.mark.parametrize("names", ["ref3,reference,ref2", "ref10,ref1,ref2", "refC,refA,refB", "de_3,de_1,de_2"])
def test_further_references_are_kept_in_order(names):
    assert Read("a.csv", f"src,{names}\ns,3,1,2\n").records == [Record("s", "1", other_references=("2", "3"))]


def test_the_option_names_columns_or_numbers_them():
    assert Read("a.csv", "x;Alt;Neu\n1;a;b\n", source="alt", reference="3").pairs == [("a", "b")]
    assert Read("a.csv", "source,target,reference\na,b,c\n", draft="target").triples == [("a", "c", "b")]
    assert Read("a.csv", "src,ref1,ref2\na,b,c\n", reference="ref2").records == [Record("a", "c", None, None, ("b",))]
    bare = Read("a.txt", "a, b\tc, d\nEnglish\tEnglisch\n", source="1", reference="2")
    assert bare.pairs == [("a, b", "c, d"), ("English", "Englisch")]
    assert "line 1 is a segment" in bare.notes


def test_languages_choose_the_direction_and_the_rows():
    assert Read("a.csv", "en,fr,de\na,b,c\n", "de-fr").pairs == [("c", "b")]
    assert Read("a.csv", "mt,en\na,b\n", "en-mt").triples == [("b", "a", None)]
    read = Read("a.csv", "lp,src,ref\nde-en,a,b\nen-de_DE,c,d\n")
    assert (read.pairs, read.skipped) == ([("c", "d")], {"in other languages": (1, "line 2")})


@pytest.mark.parametrize(
    "form",
    [f"{{}}{joint}{{}}" for joint in ("-", "_", "", "2", ">", " -> ", "→", ":", " to ", " ", "-US-", "-us-", "-US>")]
    + ["{}-{}-CN", "{}-{}-DE", "{}_US_{}_DE", "{}-US_{}-DE", "{}-US-{}-DE", "{}_Latn-{}_Hans"],
)
def test_a_pair_column_keeps_other_languages_out_however_it_is_spelled(form, caplog):
    rows = [f"{form.format(*pair)}\t{pair[0]}\t{pair[1]}\n" for pair in (("en", "zh"), ("en", "de"), ("de", "en"))]
    assert Read("a.tsv", "lp\tsrc\tref\n" + "".join(rows)).pairs == [("en", "de")]
    assert not caplog.text


def test_a_pair_that_cannot_be_read_gets_a_warning(caplog):
    lines = '{"lp": "news", "src": "a", "ref": "b"}\n{"lp": "", "src": "c", "ref": "d"}\n'
    assert len(Read("a.jsonl", lines).pairs) == 2
    assert "not written like en-de, which are read all the same: 1, the first at line 1" in caplog.text


def test_sources_alone_have_no_reference():
    assert Read("a.tsv", "source\nYes, all; now\n").pairs == [("Yes, all; now", None)]


@pytest.mark.parametrize(
    ("content", "columns", "said"),
    [
        ("source,target,reference\na,b,c\n", {}, "2 (target) and 3 (reference) at line 1 of a.csv could each be"),
        ("source,translation,ref1,ref2\na,b,c,d\n", {}, "could each be the reference"),
        ("source,en,de\nwiki,a,b\n", {}, "could each be the source"),
        ("src,src,ref\na,b,c\n", {"source": "src"}, "more than one column 'src'"),
        ("src,ref\na,b\n", {"draft": "nmt"}, "no column 'nmt'"),
        ("src,ref\na,b\n", {"draft": "3"}, "no column '3'"),
        ("src,ref\na,b\n", {"sheet": "1"}, "drop --column sheet"),
        ("src,ref\na,b\n", {"reference": "src"}, "is known as the source"),
        ("src,ref\na,b\n", {"source": "src", "reference": "1"}, "both the source and the reference"),
        ("Hello,Hallo\n", {}, "no header"),
        ("zh,en\na,b\n", {}, "give --pair zh-en"),
        ("Source (de),Target (en)\na,b\n", {}, "give --pair de-en"),
        ("en,de\na,b\n", {"source": "de", "reference": "en"}, "give --pair de-en"),
        ("source,fr\na,b\n", {}, "give --pair XX-fr"),
        ("src,ref,src_lang,tgt_lang\na,b,de,en\n", {}, "give --pair de-en"),
        ("en,de\nYes, all,Alle\n", {}, "Line 2 of a.csv has 3 cells and line 1 has 2"),
        ("en,de\na,b\nrest of b\n", {}, "Line 3 of a.csv has 1 cell "),
        ('en,de\na,b\n"c,d\ne,f\n', {}, "row at line 3"),
        ("en,de\na\0,b\n", {}, "Line 2 of a.csv has a NUL"),
        ("en,de\n", {}, "no source text"),
        (" \n", {}, "is empty"),
        ("en,de\na," + "b" * 50_001, {}, "over 50,000 characters at line 2"),
        ("en,de\n" + "," * 1_000_001, {}, "Line 2 of a.csv is over"),
        (b"\xd0\xcf\x11\xe0", {}, "Office"),
        (gzip.compress(b"en,de\n"), {}, "gzipped"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_cause(content, columns, said):
    assert said in refusal("a.csv", content, **columns)


@pytest.mark.parametrize(
    ("pair", "heading"),
    [
        ("en-th", "tha_Thai"),
        ("en-fa", "pes_Arab"),
        ("en-prs", "prs_Arab"),
        ("en-my", "sentence_mya_Mymr"),
        ("en-mt", "mlt_Latn"),
        ("en-ti", "tir_Ethi"),
        ("en-sat", "sat_Olck"),
        ("en-ar", "arb_Arab"),
        ("en-ary", "ary_Arab"),
        ("en-zh-TW", "zho_Hant"),
        ("en-zh-Hans", "Chinese (Simplified)"),
        ("en-pt-BR", "Portuguese (Brazil)"),
        ("en-pt-PT", "pt_PT"),
        ("en-zh-HK", "Chinese（Hong Kong）"),
        ("en-ceb", "Cebuano"),
        ("en-gd", "Scottish Gaelic"),
        ("en-uk", "Українська"),
        ("en-fr", "Französisch"),
    ],
)
def test_a_column_is_found_among_many_by_any_code_or_name_of_its_language(pair, heading):
    others = (
        "tha_Thai,pes_Arab,prs_Arab,arb_Arab,ary_Arab,zho_Hant,Chinese (Simplified),Portuguese (Brazil),pt_PT,label"
    )
    headings = ["eng_Latn", *dict.fromkeys([*others.split(","), heading])]
    content = f"{','.join(headings)}\n{','.join(f'in {one}' for one in headings)}\n"
    assert Read("a.csv", content, pair).pairs == [("in eng_Latn", f"in {heading}")]


def test_columns_of_one_language_are_told_apart_by_their_regions(command):
    assert Read("a.csv", "en-US,en-GB\ncolor,colour\n", "en-GB-en-US").pairs == [("colour", "color")]
    assert command("data show a.csv --json").json["settings"]["pair"] == "en-US-en-GB"
    assert Read("a.csv", "en,note\na,b\n", "en-en").pairs == [("a", None)]


def test_rows_marked_as_bad_are_warned_of(caplog):
    Read("a.jsonl", '{"source": "a", "is_bad_source": false}\n{"source": "b", "is_bad_source": true}')
    assert "is_bad_source, which are read all the same: 1, the first at line 2" in caplog.text
