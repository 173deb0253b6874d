import pytest
from support.data_files import Read, refusal, unit, xliff

TRADOS = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
PHRASE = 'xmlns:m="http://www.memsource.com/mxlf/2.0"'
MEMOQ = 'xmlns:mq="MQXliff"'


def marks(*texts, first=1):
    return " ".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(texts, first))


def xliff2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0" '
        f'version="2.0" srcLang="en" trgLang="de"><file id="f"><unit id="u">{body}</unit></file></xliff>'
    )


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('A <g id="1">bold <mrk mtype="term">word</mrk></g>.', "A bold word."),
        ("a\tb\n<g>c\nd</g>", "a\tb\nc\nd"),
        ("un<bpt>&lt;b></bpt>bold<ept>&lt;/b></ept>ed", "unbolded"),
        ("a <ph>&lt;img alt=<sub>text</sub>></ph> <x/> b", "a b"),
        ('a<ph>&lt;br/></ph>b<x ctype="lb"/>c<ph>\\t</ph>d', "a b c d"),
        ('a\n<x ctype="lb"/>b', "a\nb"),
        ("a<!-- no -->b<?no?>c<![CDATA[ <&> ]]>&#228;", "abc <&> ä"),
        ('a <mrk mtype="x-sdl-deleted">old</mrk><mrk mtype="x-sdl-added">new</mrk>', "a new"),
        ('a <mrk mtype="x-sdl-deleted">old</mrk> b', "a b"),
        ('a<ph>&lt;mq:ch val="&#9;" /></ph>b<ph>&lt;mq:ch val="&amp;#10;" /></ph>c', "a b c"),
        ('R<ph>&lt;mq:ch val="&amp;amp;" /></ph>D<ph>&lt;mq:ch val="&#160;" /></ph>1', "R&D\xa01"),
        ('a<ph>&lt;mq:rxt displaytext="br" val="&amp;lt;br&amp;gt;" /></ph>b<ph>&lt;mq:rxt val="%s" /></ph>', "a b"),
        ('a <mrk xmlns:mq="MQXliff" mtype="x-mq-tc" mq:tctype="del">old</mrk> b', "a b"),
        ("a<ept>&lt;/li></ept><bpt>&lt;li></bpt>b<ph>&lt;text:line-break/></ph>c<ph>&lt;param/></ph>d", "a b cd"),
        ("=1 &lt;script> ** {1}", "=1 <script> ** {1}"),
    ],
)
def test_text_around_and_inside_tags_is_kept_and_native_codes_are_not(written, text):
    assert Read("a.xlf", xliff(unit(written, written))).pairs == [(text, text)]


def test_segments_are_matched_by_their_ids():
    source = f"<seg-source>{marks('One.', 'Two.', 'Three.')}</seg-source>"
    read = Read("a.xlf", xliff(unit("One. Two. Three.", marks("Zwei.", first=2) + marks("Eins."), source)))
    assert (read.pairs, read.records[0].document) == ([("One.", "Eins."), ("Two.", "Zwei.")], "a.docx")
    assert Read("a.xlf", xliff(unit("One. Two.", "Beide.", source))).pairs == [("One. Two.", "Beide.")]


def test_what_is_not_a_translation_is_skipped():
    group = unit("a", "b") + unit("c", "d", attributes='translate="yes"')
    copied = unit("e", more='<target state="needs-translation">e</target>')
    french = unit("f", more='<target xml:lang="fr">g</target>')
    read = Read("a.xlf", xliff(f'<group translate="no">{group}</group>{copied}{french}{unit("<x/>", "<x/>")}'))
    assert read.pairs == [("c", "d")]
    assert {reason: place[:6] for reason, (_, place) in read.skipped.items()} == {
        'marked translate="no"': "unit 1",
        "without a translation": "unit 3",
        "in other languages": "unit 4",
        "without source text": "unit 5",
    }


@pytest.mark.parametrize("target", ["b", None])
def test_an_xliff_of_another_direction_is_refused(target):
    assert "give --pair de-en" in refusal("a.xlf", xliff(unit("a", target), "de", "en"))


@pytest.mark.parametrize(
    ("proposal", "draft"),
    [
        ('<alt-trans origin="MT"><target>m</target></alt-trans>', "m"),
        ('<alt-trans><source>a</source><target state-qualifier="mt-suggestion">m</target></alt-trans>', "m"),
        ('<alt-trans origin="memory"><target>m</target></alt-trans>', None),
        ('<alt-trans origin="mt"><source>other</source><target>m</target></alt-trans>', None),
        ('<alt-trans origin="mt"><target xml:lang="fr">m</target></alt-trans>', None),
    ],
)
def test_only_a_machine_translation_of_this_source_is_a_draft(proposal, draft):
    assert Read("a.xlf", xliff(unit("a", "b", proposal))).triples == [("a", "b", draft)]


@pytest.mark.parametrize(("state", "triple"), [("Draft", ("a", None, "b")), ("Translated", ("a", "b", None))])
def test_unconfirmed_machine_translation_is_never_a_reference(state, triple):
    definition = f'<sdl:seg-defs><sdl:seg id="1" origin="nmt" conf="{state}"/></sdl:seg-defs>'
    trados = unit("a", marks("b"), f"<seg-source>{marks('a')}</seg-source>{definition}")
    assert Read("a.sdlxliff", xliff(trados, namespaces=TRADOS)).triples == [triple]
    phrase = unit("a", "b", attributes=f'm:trans-origin="mt" m:confirmed="{int(state != "Draft")}"')
    assert Read("a.mxliff", xliff(phrase, namespaces=PHRASE)).triples == [triple]


def test_phrases_tags_are_not_text():
    codes = '<m:tunit-metadata><m:mark id="1"><m:content>&lt;br/></m:content></m:mark></m:tunit-metadata>'
    written = unit("a{1}b {2>c&lt;2} {b>d&lt;b}{j}{name}", "x {3} y", codes)
    assert Read("a.mxliff", xliff(written, namespaces=PHRASE)).pairs == [("a b c d {name}", "x y")]


def test_xliff_2():
    matches = "".join(
        f'<mtc:match ref="#{ref}" type="{kind}"><source>Go.</source><target>{text}</target></mtc:match>'
        for ref, kind, text in [("s2", "tm", "memory"), ("s2", "mt", "Lauf."), ("s3", "mt", "Fahr.")]
    )
    body = (
        f'<mtc:matches>{matches}</mtc:matches><originalData><data id="d">&lt;br/></data></originalData>'
        '<segment><source><pc id="1">a</pc><ph id="2" dataRef="d"/>b<cp hex="0001"/><cp hex="0"/>c</source>'
        "<target>x</target></segment><ignorable><source>not this</source></ignorable>"
        '<segment id="s2"><source>Go.</source><target>Geh.</target></segment>'
        '<segment id="s3"><source>Go.</source><target>Los.</target></segment>'
    )
    expected = [("a b\x01\x00c", "x", None), ("Go.", "Geh.", "Lauf."), ("Go.", "Los.", "Fahr.")]
    assert Read("a.xlf", xliff2(body)).triples == expected
    assert "no character" in refusal("a.xlf", xliff2(body.replace("0001", "FFFFFFF")))


def trados(attributes):
    more = f'<seg-source>{marks("a")}</seg-source><sdl:seg-defs><sdl:seg id="1" {attributes}/></sdl:seg-defs>'
    return xliff(unit("a", marks("b"), more), namespaces=TRADOS)


def phrase(origin, confirmed):
    return xliff(unit("a", "b", attributes=f'm:trans-origin="{origin}" m:confirmed="{confirmed}"'), namespaces=PHRASE)


def memoq(status, more=""):
    return xliff(unit("a", "b", more, f'mq:status="{status}"'), namespaces=MEMOQ)


def plain(attributes, of_unit=""):
    return xliff(unit("a", more=f"<target {attributes}>b</target>", attributes=of_unit))


def second(attributes):
    return xliff2(f"<segment {attributes}><source>a</source><target>b</target></segment>")


CONFIRMED = [
    trados('conf="Translated" origin="tm" percent="75"'),
    trados('conf="ApprovedSignOff" origin="amt"'),
    phrase("tm", 2),
    *map(memoq, ["ManuallyConfirmed", "Reviewer1Confirmed", "Proofread"]),
    *map(plain, ["", 'state="x-done"', 'state="final" state-qualifier="mt-suggestion"']),
    plain('state="needs-review-translation"', 'approved="yes"'),
    *map(second, ["", 'state="translated"', 'state="reviewed" subState="my:mt"']),
]
BY_MACHINE = [
    *(trados(f'conf="Draft" origin="{one}"') for one in ["mt", "amt", "automatic-translation"]),
    trados('origin="adaptive-machine-translation"'),
    phrase("mt", 0),
    memoq("MachineTranslated"),
    *map(plain, ['state-qualifier="leveraged-mt"', 'state="new" state-qualifier="mt-suggestion"', 'state="x-mt"']),
    *map(second, ['state="initial" subState="my:mt"', 'subState="my:machine-translated"']),
]
UNCONFIRMED = [
    *map(trados, ['conf="Draft" origin="tm" percent="75"', 'origin="source"', 'conf="Draft" origin="interactive"']),
    *(phrase(origin, 0) for origin in ["tm", "nt", "null"]),
    *map(memoq, ["NotStarted", "PreTranslated", "PartiallyEdited", "AssembledFromFragments"]),
    *map(plain, ['state="new"', 'state="needs-review-translation"', 'state-qualifier="fuzzy-match"']),
    plain("", 'approved="no"'),
    second('state="initial"'),
]


@pytest.mark.parametrize(
    ("contents", "reference", "draft"), [(CONFIRMED, "b", None), (BY_MACHINE, None, "b"), (UNCONFIRMED, None, None)]
)
def test_only_what_a_person_confirmed_is_a_reference(contents, reference, draft, caplog):
    for content in contents:
        caplog.clear()
        assert Read("a.xlf", content).triples == [("a", reference, draft)], content
        assert ("nobody has confirmed, which are not read as references: 1," in caplog.text) == (not reference)


@pytest.mark.parametrize(
    "content", [memoq("Rejected"), plain('state="translated" state-qualifier="mt-suggestion"')], ids=range(2)
)
def test_a_doubtful_reference_is_warned_of(content, caplog):
    assert Read("a.xlf", content).pairs == [("a", "b")]
    assert len(caplog.messages) == 1


def test_the_advice_on_a_file_with_nothing_confirmed_works(command, write):
    write("a.xlf", [memoq("PartiallyEdited")])
    write("hyp", ["b"])
    assert "--column reference=target" in command("score --hypothesis hyp --data a.xlf").err
    assert command("score --hypothesis hyp --data a.xlf --column reference=target --json").rows[0]["ter"] == 0


@pytest.mark.parametrize(("origin", "draft"), [("MT / Engine", "m"), ("Project / MT memory", None)])
def test_a_match_that_memoq_inserted_is_a_draft_if_it_is_a_machines(origin, draft):
    match = f'<mq:insertedmatch source="{origin}"><source>a</source><target>m</target></mq:insertedmatch>'
    assert Read("a.mqxliff", memoq("ManuallyConfirmed", match)).triples == [("a", "b", draft)]
    assert Read("a.mqxliff", draft=origin).triples == [("a", "b", "m")]


@pytest.mark.parametrize("version", [1, 2])
def test_several_engines_are_listed_and_one_can_be_chosen(version, caplog):
    offers = [("memsource-tm", "tm", "x"), ("mt-one", "mt", "y"), ("DeepL", "mt", "z"), ("DeepL", "mt", "w")]
    if version == 1:
        more = "".join(f'<alt-trans origin="{name}"><target>{text}</target></alt-trans>' for name, _, text in offers)
        content = xliff(unit("a", "b", more))
    else:
        matches = "".join(
            f'<mtc:match origin="{name}" type="{kind}"><source>a</source><target>{text}</target></mtc:match>'
            for name, kind, text in offers
        )
        content = second("").replace("<segment", f"<mtc:matches>{matches}</mtc:matches><segment")
    read, names = Read("a.xlf", content), "memsource-tm, mt-one, DeepL and DeepL-2"
    assert read.triples == [("a", "b", "y")]
    assert names in read.notes
    assert names in refusal("a.xlf", draft="other")
    chosen = [Read("a.xlf", draft=name).records[0].draft for name in ["memsource-tm", "mt-one", "deepl", "DeepL-2"]]
    assert chosen == ["x", "y", "z", "w"]
    [warning] = caplog.messages
    assert "several drafts" in warning


def test_a_break_that_trados_defines_in_the_header_parts_words():
    tags = '<tag id="1"><ph>&lt;w:br/></ph></tag><tag id="2"><ph>&lt;bookmark/></ph></tag>'
    header = f'<header><tag-defs xmlns="http://sdl.com/FileTypes/SdlXliff/1.0">{tags}</tag-defs></header><body>'
    content = xliff(unit('a<x id="1"/>b<x id="2"/>c', "d")).replace("<body>", header)
    assert Read("a.sdlxliff", content).pairs == [("a bc", "d")]
