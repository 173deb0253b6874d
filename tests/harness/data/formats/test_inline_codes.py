"""Reading with --tags keep."""

from pathlib import Path
from random import Random

import pytest
from support.tagged import tagged_pair

import mtloop
from mtloop import Pair
from mtloop.harness.core.tags import are_intact, are_nested, placeholders
from mtloop.harness.data.formats.inline_codes import Numbering, pieces_of_text
from mtloop.harness.data.testset import open_data, own_pair

PAIR = Pair("en", "de")
V1 = '<xliff version="1.2" {}><file source-language="en" target-language="de"><body>{}</body></file></xliff>'
V2 = '<xliff version="2.0" srcLang="en" trgLang="de"><file id="f"><unit id="1">{}</unit></file></xliff>'
TMX = '<tmx><header srclang="en"/><body><tu>{}</tu></body></tmx>'
PHRASE = 'xmlns:m="http://www.memsource.com/mxlf/2.0"'


def v1(source, target, more="", dialect=""):
    return V1.format(
        dialect, f'<trans-unit id="1"><source>{source}</source><target>{target}</target>{more}</trans-unit>'
    )


def v2(source, target, more=""):
    return V2.format(f"{more}<segment><source>{source}</source><target>{target}</target></segment>")


def tmx(source, target):
    return TMX.format(f'<tuv xml:lang="en"><seg>{source}</seg></tuv><tuv xml:lang="de"><seg>{target}</seg></tuv>')


def read(content, **how):
    Path("file").write_text(content, "utf-8")
    return list(open_data("file", PAIR, tags=True, **how).records)


@pytest.mark.parametrize(
    ("content", "source", "reference"),
    [
        (v1('<g id="7">a</g> <x id="3"/>', '<x id="3"/> <g id="7">A</g>'), "<1>a</1> <2/>", "<2/> <1>A</1>"),
        (
            v1('<bx id="1" rid="r"/>a<ex id="2" rid="r"/>', '<bx id="1" rid="r"/>A<ex id="2" rid="r"/>'),
            *("<1>a</1>", "<1>A</1>"),
        ),
        (  # memoQ numbers each side's codes in its own order
            v1('<ph id="1">{a}</ph> x <ph id="2">{b}</ph>', '<ph id="1">{b}</ph> X <ph id="2">{a}</ph>'),
            *("<1/> x <2/>", "<2/> X <1/>"),
        ),
        (v1('<g id="5">a</g> <g id="5">b</g>', '<g id="5">A</g> B'), "<1>a</1> <2>b</2>", "<1>A</1> B"),
        (v1('a <x id="1"/>', 'A <x id="2"/>'), "a <1/>", "A <2/>"),
        (
            v1("{1>a&lt;1} {b>b&lt;b}{2}", "{2}{b>B&lt;b} {1>A&lt;1}", dialect=PHRASE),
            "<1>a</1> <2>b</2><3/>",
            "<3/><2>B</2> <1>A</1>",
        ),
        (v1("{1} &lt;b>a&lt;/b>", "{1} &lt;b>A&lt;/b>"), "{1} <b>a</b>", "{1} <b>A</b>"),
        (v1('&lt;2/> a <x id="1"/>', '<x id="1"/> A &lt;2/>'), "<1/> a <2/>", "<2/> A <1/>"),
        (
            v1('a <x id="1"/>', '<mrk mtype="x-sdl-deleted">alt <x id="1"/></mrk><mrk mtype="x-sdl-added">A</mrk>'),
            *("a <1/>", "A"),
        ),
        (
            v2('<pc id="1">a<ph id="2"/></pc> <sc id="3"/>b<ec startRef="3"/>', '<sc id="3"/>B<ec startRef="3"/>'),
            *("<1>a<2/></1> <3>b</3>", "<3>B</3>"),
        ),
        (v2('<mrk id="m" type="comment">a</mrk><cp hex="7"/>', "A"), "a\a", "A"),
        (
            tmx('<bpt i="1" x="1"/>a<ept i="1"/> <hi x="2">b</hi>', '<hi x="2">B</hi> <bpt i="9" x="1"/>A<ept i="9"/>'),
            *("<1>a</1> <2>b</2>", "<2>B</2> <1>A</1>"),
        ),
        # Unbalanced: an end without a partner stands alone, and so do those of a pair that crosses another.
        (v1('a<ept id="1"/> <bpt id="2"/>b', 'A<ept id="1"/> <bpt id="2"/>B'), "a<1/> <2/>b", "A<1/> <2/>B"),
        (
            v1(*['<bx id="1"/>a <bx id="2"/>b<ex id="1"/> c<ex id="2"/>'] * 2),
            *["<1>a <2/>b</1> c<3/>"] * 2,
        ),
        (v1(*['<bx id="1"/>a <g id="2">b<ex id="1"/></g>'] * 2), *["<1/>a <2>b<3/></2>"] * 2),
        (v1('<bx id="1"/>a<ex id="1"/>', '<bx id="1"/>A'), "<1>a</1>", "<1>A"),
    ],
)
def test_codes_are_numbered_by_the_source(content, source, reference):
    (record,) = read(content)
    assert (record.source, record.reference) == (source, reference)


@pytest.mark.parametrize(
    "content",
    [
        v1(
            '<x id="1"/>a<x id="2"/>',
            "A",
            '<alt-trans origin="MT"><target><x id="2"/>M<x id="1"/></target></alt-trans>',
        ),
        v2(
            *('<ph id="1"/>a<ph id="2"/>', "A"),
            '<matches><match type="mt"><source>a</source><target><ph id="2"/>M<ph id="1"/></target></match></matches>',
        ),
        "source,reference,draft\n<br/>a<hr/>,A,<hr/>M<br/>\n",
    ],
)
def test_a_draft_is_numbered_alike(content):
    assert read(content)[0].draft == "<2/>M<1/>"


@pytest.mark.parametrize(
    ("source", "reference", "expected"),
    [
        (
            *("Click <g>Save</g> to keep <ph>{count}</ph> files", "<ph>{count}</ph> Dateien <g>speichern</g>"),
            ("Click <1>Save</1> to keep <2/> files", "<2/> Dateien <1>speichern</1>"),
        ),
        ('<a href="/en">a</a><BR>', '<br><a href="/de">A</a>', ("<1>a</1><2/>", "<2/><1>A</1>")),
        ("Press <Enter> if a < b > c, {n}", "<Enter>", ("Press <Enter> if a < b > c, {n}", "<Enter>")),
        ("<1>a</1> <b>b</b>", "<b>B</b> <1>A</1>", ("<1>a</1> <2>b</2>", "<2>B</2> <1>A</1>")),
        ("<b>a </i>b", "</i>B <b>A", ("<1/>a <2/>b", "<2/>B <1/>A")),
    ],
)
def test_tags_that_are_written_in_the_text(source, reference, expected):
    numbering = Numbering(pieces_of_text(source))
    assert (numbering.source, numbering.read(reference)) == expected


def test_any_soup_of_tags_gives_nested_placeholders_that_read_the_same_again():
    chance = Random(0)
    soup = ["<b>", "</b>", "<i>", "</i>", "<br>", "<ph>x</ph>", '<bx id="1"/>', '<ex id="1"/>', "a", " ", "<", ">"]
    for _ in range(500):
        text = "".join(chance.choices(soup, k=8)).strip()
        numbering = Numbering(pieces_of_text(text))
        tags = placeholders(numbering.source)
        assert are_nested(tags), text
        assert len(set(tags)) == len(tags), text
        assert numbering.read(text) == numbering.source, text


def test_placeholders_in_plain_text_stay_as_they_are():
    chance = Random(1)
    for source, reference in (tagged_pair(chance, ["a", "b"]) for _ in range(100)):
        numbering = Numbering(pieces_of_text(source))
        assert (numbering.source, numbering.read(reference)) == (source, reference)


def test_units_without_a_translation_can_be_kept():
    units = '<trans-unit id="1"><source>a</source></trans-unit><trans-unit id="2"><source>b</source><target>B</target>'
    content = V1.format("", f"{units}</trans-unit>")
    assert [one.address for one in read(content)] == [(2, 0)]
    assert [one.address for one in read(content, untranslated=True)] == [(1, 0), (2, 0)]


def test_files_beside_the_data_may_have_its_tags_or_placeholders(write):
    Path("job.xlf").write_text(v1('<g id="4">a</g> b <x id="9"/>', '<x id="9"/> B <g id="4">A</g>'))
    write("own", ['<x id="9"/> B <g id="4">A</g>'])
    write("placeholders", ["<2/> B <1>A</1>"])
    write("doubled", ['<x id="9"/> B <x id="9"/> <g id="4">A</g>'])
    given = {"data": "job.xlf", "tags": "keep", "cost": "paper"}
    rows = mtloop.compare("outputs:file=own,name=kind", outputs=["own", "placeholders", "doubled"], **given).rows
    assert {row["system"]: (row["cost"], row["tags_intact"]) for row in rows} == {
        **dict.fromkeys(["kind", "own", "placeholders"], (0, 1)),
        "doubled": (1, 0),
    }
    assert mtloop.replay("draft", draft="own", **given).rows[0]["ter"] == 0


def test_tokenized_text_has_no_tags(command, write):
    assert (
        "tokenized" in command("score --tags keep --tokenized --reference", write("a", "a"), "--hypothesis a").refusal
    )


@pytest.mark.data
def test_keeping_tags_reads_the_same_segments_of_public_files(data):
    tagged = 0
    for path in [*data.glob("formats/*xliff*/*"), *data.glob("formats/tmx/*")]:
        pair = own_pair(path, PAIR)
        dropped, kept = (list(open_data(path, pair, tags=tags).records) for tags in (False, True))
        for plain, one in zip(dropped, kept, strict=True):
            bare = one.source
            for tag in placeholders(bare):
                bare, tagged = bare.replace(tag, ""), tagged + 1
            assert "".join(bare.split()) == "".join(plain.source.split())
            assert not one.reference or are_intact(one.reference, one.source) or path.suffix == ".tmx"
    assert tagged > 50
