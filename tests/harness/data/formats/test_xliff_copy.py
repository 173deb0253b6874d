"""Translations go back into the file that they came from."""

from collections import Counter
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest
from support.tagged import tagged_text
from translate.storage.xliff import xlifffile
from translate.storage.xliff2 import Xliff2File

from mtloop import InputError, Pair
from mtloop.harness.core.tags import placeholders
from mtloop.harness.data.formats.xliff_copy import translated_copy
from mtloop.harness.data.testset import open_data, own_pair

PAIR = Pair("en", "de")
HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n'
V1 = '<xliff{} version="1.2"><file source-language="en" target-language="de"><body>{}</body></file></xliff>'
V2 = '<xliff version="2.0" srcLang="en"{}><file id="f"><unit id="1">{}</unit></file></xliff>'
CODES = {"g", "x", "bx", "ex", "bpt", "ept", "ph", "it", "pc", "sc", "ec"}


def copied(content, translations, encoding="utf-8"):
    Path("file.xlf").write_text(content, encoding)
    return translated_copy(Path("file.xlf"), PAIR, translations)


def unit(inside, attributes=""):
    return f'<trans-unit id="1"{attributes}>{inside}</trans-unit>'


def segments(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{at}">{text}</mrk>' for at, text in enumerate(texts)).replace(
        "></mrk>", "/>"
    )


SOURCE = '<source> <g id="a" ctype="bold">x</g> <ph id="b">&lt;br/&gt;</ph></source>'
SEGMENTED = f"<source>a b</source><seg-source>{segments('a', 'b')}</seg-source>"
TRADOS = ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
PHRASE = ' xmlns:m="http://www.memsource.com/mxlf/2.0"'


@pytest.mark.parametrize(
    ("dialect", "before", "translations", "after"),
    [
        (
            *("", unit(f"{SOURCE}<!-- c --><note><![CDATA[<]]></note>"), {0: "<2/> <1>X & <Y></1>\a"}),
            unit(
                f'{SOURCE}<target state="translated"> <ph id="b">&lt;br/&gt;</ph> <g id="a" ctype="bold">X &amp; '
                "&lt;Y&gt;</g>[U+0007]</target><!-- c --><note><![CDATA[<]]></note>"
            ),
        ),
        (
            *("", unit(f'{SOURCE}<target state-qualifier="mt-suggestion">old</target>', ' approved="yes"')),
            {0: "</1>X <1>Y<1> <9/>"},
            unit(
                f'{SOURCE}<target state="needs-review-translation"> X <g id="a" ctype="bold">Y </g>'
                '<ph id="b">&lt;br/&gt;</ph></target>'
            ),
        ),
        ("", unit("<source>&lt;3/&gt; a</source>"), {0: "A <1/>"}, None),
        ("", unit(SOURCE), {0: " "}, unit(SOURCE)),
        (
            *("", unit(SEGMENTED), {1: "B"}),
            unit(f'{SEGMENTED}<target state="needs-translation">{segments("", "B")}</target>'),
        ),
        (
            *("", unit(f"{SEGMENTED}<target>{segments('old')}</target>"), {1: "B"}),
            unit(f'{SEGMENTED}<target state="needs-review-translation">{segments("old", "B")}</target>'),
        ),
        (
            *("", unit(f"{SEGMENTED}<target>old</target>"), {0: "A B"}),
            unit(f'{SEGMENTED}<target state="translated">A B</target>'),
        ),
        (
            TRADOS,
            unit(f'{SEGMENTED}<target/><sdl:seg id="0" conf="Draft" origin="tm" percent="90"/><sdl:seg id="1"/>'),
            {0: "A"},
            unit(
                f"{SEGMENTED}<target>{segments('A', '')}</target>"
                '<sdl:seg id="0" conf="Translated" origin="interactive"/><sdl:seg id="1"/>'
            ),
        ),
        (
            *(PHRASE, unit("<source>{b&gt;a&lt;b} {1}</source><target/>", ' m:confirmed="0"'), {0: "<2/> <1>A</1>"}),
            unit("<source>{b&gt;a&lt;b} {1}</source><target>{1} {b&gt;A&lt;b}</target>", ' m:confirmed="1"'),
        ),
        (
            *(' xmlns:mq="MQXliff"', unit("<source>a</source>", ' mq:status="NotStarted"'), {0: "A"}),
            unit("<source>a</source><target>A</target>", ' mq:status="ManuallyConfirmed"'),
        ),
    ],
)
def test_only_the_translated_segments_and_their_states_change(dialect, before, translations, after):
    after = after or before.replace("</source>", '</source><target state="translated">A &lt;3/&gt;</target>')
    copy = copied(V1.format(dialect, before), {(1, at): text for at, text in translations.items()})
    assert copy.content.decode() == HEAD + V1.format(dialect, after)
    assert copy.mended == [(1, 0)] * ("<9/>" in "".join(translations.values()))


def test_version_2_gets_its_target_language_and_keeps_the_ends_of_crossing_pairs_in_order():
    source = '<source><sc id="1"/>a<sc id="2"/>b<ec startRef="1"/>c<ec startRef="2"/></source>'
    target = '<target><sc id="2"/>C<cp hex="0007"/><ec startRef="2"/><sc id="1"/>A<ec startRef="1"/></target>'
    rest = "<ignorable><source> </source></ignorable>"
    copy = copied(V2.format("", f'<segment subState="a:b">{source}</segment>{rest}'), {(1, 0): "<3/>C\a<2/><1>A</1>"})
    after = f'<segment state="translated">{source}{target}</segment>{rest}'
    assert copy.content.decode() == HEAD + V2.format(' trgLang="de"', after)


@pytest.mark.parametrize(("encoding", "start"), [("utf-8-sig", b"\xef\xbb\xbf<?"), ("utf-16", b"<?")])
def test_the_copy_is_utf_8(encoding, start):
    content = copied(V1.format("", unit("<source>ä</source>")), {(1, 0): "ö"}, encoding).content
    assert content.startswith(start)
    assert '<source>ä</source><target state="translated">ö<'.encode() in content


@pytest.mark.parametrize("address", [(2, 0), (1, 1), (0, 0)])
def test_another_file_is_refused(address):
    with pytest.raises(InputError, match="give the original file"):
        copied(V1.format("", unit(SOURCE)), {address: "A"})


def name(element):
    return element.tag.rpartition("}")[2]


def codes_in(side):
    return Counter((name(one), *sorted(one.items())) for one in side.iter() if name(one) in CODES)


def outside_targets(element):
    """All that must stay as it was."""
    states = {"state", "subState", "approved", "conf", "origin", "origin-system", "percent", "confirmed", "trgLang"}
    attributes = {key: value for key, value in element.items() if key.rpartition("}")[2] not in states}
    inner = [one for one in element if name(one) != "target" or name(element) not in ("trans-unit", "segment")]
    return element.tag, attributes, (element.text or "").strip(), list(map(outside_targets, inner))


@pytest.mark.data
def test_public_files_come_back_whole_with_their_tags_and_ids(data):
    chance, compared = Random(0), 0
    for path in sorted(data.glob("formats/*xliff*/*")):
        pair = own_pair(path, PAIR)
        records = list(open_data(path, pair, tags=True, untranslated=True).records)
        given = {}
        for one in records:
            tags = [(tag.strip("</>"), "/" not in tag) for tag in placeholders(one.source) if tag[1] != "/"]
            given[one.address] = tagged_text(chance, ["Ü", "a&b", "<x>"], tags)
        copy = translated_copy(path, pair, given)
        assert (copy.written, copy.mended) == (len(records), [])
        Path(path.name).write_bytes(copy.content)
        assert {one.address: one.reference for one in open_data(path.name, pair, tags=True).records} == given

        before, after = ElementTree.parse(path).getroot(), ElementTree.fromstring(copy.content)
        assert outside_targets(after) == outside_targets(before)
        for holder in (one for one in after.iter() if name(one) in ("trans-unit", "segment")):
            sides = {name(one): one for one in holder}
            if "target" in sides:
                source = "seg-source" if "seg-source" in sides else "source"
                assert list(sides).index("target") == list(sides).index(source) + 1
                assert codes_in(sides["target"]) == codes_in(sides[source])
                compared += codes_in(sides[source]).total()

        reader = Xliff2File if before.get("version") == "2.0" else xlifffile
        theirs, original = reader.parsestring(copy.content), reader.parsestring(path.read_bytes())
        assert [(one.getid(), one.source) for one in theirs.units] == [(u.getid(), u.source) for u in original.units]
        assert sum(bool(one.target) for one in theirs.units) >= len({number for number, _ in given})
    assert compared == 9
