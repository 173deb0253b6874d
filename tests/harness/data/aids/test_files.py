import json
from pathlib import Path

import pandas as pd
import pytest
from support.data_files import Read, refusal, tmx, unit, xliff

from mtloop import InputError, Pair, Term, Unit
from mtloop.harness.data.aids.files import read_glossary, read_memory

PAIR = Pair("en", "de")
ENTRIES = [("valve", "Ventil"), ("shut off", "schließen")]


def saved(name, content):
    Path(name).write_bytes(content.encode())
    return name


def martif(*entries):
    """An entry is pairs of a language and the XML of its terms."""
    sets = ("".join(f'<langSet xml:lang="{tag}">{terms}</langSet>' for tag, terms in entry) for entry in entries)
    body = "".join(f"<termEntry>{one}</termEntry>" for one in sets)
    return f'<?xml version="1.0"?><!DOCTYPE martif SYSTEM "a.dtd"><martif><text><body>{body}</body></text></martif>'


def tig(term, status=""):
    note = status and f'<termNote type="administrativeStatus">{status}</termNote>'
    return f"<tig><term>{term}</term>{note}</tig>"


TBX_2 = martif(
    [
        ("de-DE", tig("Klappe", "deprecatedTerm-admn-sts") + tig("Ventil")),
        ("fr", tig("vanne")),
        ("EN-us", tig("valve")),
    ],
    [("en", "<ntig><termGrp><term>shut <hi>off</hi></term></termGrp></ntig>"), ("de", tig("schließen"))],
    [("en", tig("only English"))],
)
TBX_3 = """<tbx style="dct" xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
<conceptEntry id="1"><langSec xml:lang="en"><termSec><term>valve</term></termSec></langSec><langSec xml:lang="de">
<termSec><term>Klappe</term></termSec>
<termSec><term>Ventil</term><min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus></termSec>
</langSec></conceptEntry><conceptEntry id="2"><langSec xml:lang="en"><termSec><term>shut off</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>schließen</term></termSec></langSec></conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "valve\tVentil\nshut off\tschließen"),
        ("a.csv", "\ufeffvalve;Ventil\r\n\r\nshut off;schließen\r\n"),
        ("a.csv", "valve,Ventil,\nshut off,schließen,\n"),
        ("a.csv", "Our terms\nGerman,Note,English\nVentil,,valve\n,none yet,seal\nschließen,verb,shut off\n"),
        ("a.csv", "Term,Definition,Translation\nvalve,a part,Ventil\nshut off,,schließen\n"),
        ("a.csv", "target_term,source_term\nVentil,valve\nschließen,shut off\n"),
        ("a.jsonl", "\n".join(json.dumps({"term": one, "translation": other}) for one, other in ENTRIES)),
        ("a.tmx", tmx(*([("de", other), ("en", one)] for one, other in ENTRIES))),
        ("a.xlf", xliff("".join(unit(*texts) for texts in ENTRIES))),
        ("a.tbx", TBX_2),
        ("a.xml", TBX_3),
    ],
)
def test_each_format_gives_the_same_entries(name, content):
    assert list(read_glossary(saved(name, content), PAIR)) == [Term(*texts) for texts in ENTRIES]
    assert list(read_memory(Path(name), PAIR)) == [Unit(*texts) for texts in ENTRIES]


@pytest.mark.parametrize(
    "given", [dict(ENTRIES), ENTRIES, [Term(*one) for one in ENTRIES], pd.DataFrame(ENTRIES, columns=["en", "de"])]
)
def test_python_may_give_the_entries_themselves(given):
    assert list(read_glossary(given, PAIR)) == [Term(*texts) for texts in ENTRIES]


def test_a_termbase_that_another_library_wrote_is_read():
    from translate.storage.tbx import tbxfile

    termbase = tbxfile()
    for source, target in ENTRIES:
        termbase.addsourceunit(source).settarget(target, "de")
    Path("a.tbx").write_bytes(bytes(termbase))
    assert list(read_glossary("a.tbx", PAIR)) == [Term(*texts) for texts in ENTRIES]


def test_a_memory_has_placeholders_only_where_tags_are_kept():
    name = saved("a.xlf", xliff(unit('Click <g id="7">Save</g>', '<g id="7">Speichern</g> klicken')))
    assert list(read_memory(name, PAIR)) == [Unit("Click Save", "Speichern klicken")]
    for given in (name, [("Click <b>Save</b>", "<b>Speichern</b> klicken")]):
        assert list(read_memory(given, PAIR, tags=True)) == [Unit("Click <1>Save</1>", "<1>Speichern</1> klicken")]


def test_a_target_s_accents_are_composed():
    assert list(read_glossary({"size": "Gro\u0308ße"}, PAIR)) == [Term("size", "Größe")]


def test_contradictions_are_counted(caplog):
    read_glossary([("valve", "Ventil"), ("valve", "Ventil"), ("valve", "Klappe")], PAIR)
    assert "a second translation (1, the first for 'valve')" in caplog.text


@pytest.mark.parametrize("read", [read_glossary, read_memory])
@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.tsv", "", "a.tsv is empty: add entries"),
        ("a.csv", "en,de\n", "no source text in a.csv: add entries"),
        ("a.csv", "en,de\nvalve,\n", "a.csv has no text with a translation"),
        ("a.txt", "valve\nseal\n", "named en and de"),
        ("a.csv", "valve,Ventil,noun\n", "named en and de"),
        ("a.csv", "en,fr\nvalve,vanne\n", "declared as en-fr, and not en-de: give a"),
        ("a.tmx", tmx([("en", "valve"), ("fr", "vanne")]), "declared as en-fr, and not en-de: give a"),
        ("a.tbx", martif([("en", tig("valve")), ("fr", tig("vanne"))]), "declared as en-fr, and not en-de: give a"),
        ("a.tbx", martif(), "no source text in a.tbx"),
        ("a.tbx", TBX_2[:-30], "not well-formed XML"),
        ("a.tbx", "<martif", "not well-formed XML"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_in_one_sentence(read, name, content, said):
    with pytest.raises(
        InputError, match=f"^Cannot use the {read.__name__.removeprefix('read_')}, as .*{said}"
    ) as caught:
        read(saved(name, content), PAIR)
    assert not any(word in str(caught.value) for word in ("--column", "--pair", "\n"))


@pytest.mark.parametrize("given", [3, {}, ["valve"], [("valve", None)], {"valve": ["Ventil"]}, [("a", "\ud800")]])
def test_python_objects_that_are_no_entries_are_refused(given):
    with pytest.raises(InputError, match="Cannot use the glossary"):
        read_glossary(given, PAIR)


def with_terms(cell, name="a.jsonl"):
    rows = pd.DataFrame([{"en": "Shut off the valves.", "de": "Ventile schließen.", "proper": cell}])
    text = rows.to_csv(index=False) if name.endswith("csv") else rows.to_json(orient="records", lines=True)
    return name, text


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    "cell",
    [
        dict(ENTRIES),
        json.dumps(dict(ENTRIES)),
        [list(one) for one in ENTRIES],
        [{"source": one, "target": other} for one, other in ENTRIES],
        {one: [other, "anders"] for one, other in ENTRIES},
        "valve = Ventil; shut off → schließen; valve=Ventil;",
    ],
)
def test_a_column_gives_each_segment_its_terms_in_the_order_of_the_source(name, cell):
    [record] = Read(*with_terms(cell, name), terms="proper").records
    assert record.terms == tuple(Term(*one) for one in ENTRIES[::-1])


@pytest.mark.parametrize("cell", [None, "", {}, []])
def test_a_segment_may_have_no_terms(cell):
    assert Read(*with_terms(cell), terms="proper").records[0].terms == ()


def test_a_term_that_the_source_lacks_is_left_out_with_a_warning(caplog):
    assert Read(*with_terms({"seal": "Dichtung"}), terms="proper").records[0].terms == ()
    assert "a term that is left out" in caplog.text


@pytest.mark.parametrize("cell", ["valve", "{valve", {"valve": ""}, {"valve": None}, {"valve": []}, ["ab"], 3, True])
def test_a_cell_that_holds_no_terms_is_refused(cell):
    assert "Cannot read the terms at line 1 of a.jsonl" in refusal(*with_terms(cell), terms="proper")


@pytest.mark.data
def test_every_term_of_wmt25_is_found_in_its_source(data):
    assert sum(len(one.terms) for one in Read(data / "terms/en-de.jsonl", terms="proper").records) == 543
