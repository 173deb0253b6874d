"""Built-in systems return each placeholder once, well nested, and near its words."""

from dataclasses import replace
from random import Random

import pytest
from support.tagged import tagged_pair
from support.tiny import random_model, word_vocabulary

import mtloop
from mtloop import Kept, Pair, Request, Response, Round, Template
from mtloop.harness.core.completion import suggestions
from mtloop.harness.core.protocol import ALTERNATIVES
from mtloop.harness.core.tags import are_intact, placeholders, without_placeholders
from mtloop.harness.core.words import RAW, TAGGED
from mtloop.systems.builtin.tags.responding import MAX_TAGS, respond_with_tags, with_own_tags

PAIR = Pair("en", "de")
WORDS = ["Haus", "Boot", "See", "3", "中", ",", ".", "(", "-"]
SOURCE = "Click <1>Save</1> to keep <2/> files."
GERMAN = {
    "Click Save to keep files.": "Klicken Sie auf Speichern, um Dateien zu behalten.",
    "Click": "Klicken Sie",
    "Save": "speichern.",
    "to keep": "zu halten",
    "files.": "Dateien.",
    "The black cat sleeps.": "Le chat noir dort.",
    "The": "Le",
    "black": "Noir",
    "cat": "Chat",
    "sleeps.": "dort.",
    "Run apt update first.": "Führen Sie zuerst apt update aus.",
    "One. Two.": "Eins. Zwei.",
    "One.": "Eins.",
    "Two.": "Zwei.",
}


def request(source, *parts, **more):
    return Request(source=source, pair=PAIR, template=Template(parts, TAGGED.name), tags=placeholders(source), **more)


def by_dictionary(requests):
    return [Response(GERMAN.get(one.source, "Unsinn")) for one in requests]


def answer(asked, respond=by_dictionary):
    (response,) = respond_with_tags(respond, [asked])
    return response


def template_of(reference, chance):
    """Keeps any of its words, so the reference shows that the placeholders can all be placed."""
    parts, start = [], None
    for begin, end in TAGGED.spans(reference):
        if chance.random() < 0.45:
            parts, start = [*parts, None], None
        elif start is None:
            parts, start = [*parts, reference[begin:end]], begin
        else:
            parts[-1] = reference[start:end]
    return parts


def at_random(chance):
    def filled(one):
        assert not placeholders(" ".join([one.source, *(part.text for part in one.template.kept)]))
        parts = one.template if one.template else [None]
        return " ".join(
            part.text if part else " ".join(chance.choices(WORDS, k=chance.randint(0, 3))) for part in parts
        )

    return lambda requests: [Response(filled(one).strip()) for one in requests]


def test_any_template_that_can_be_completed_is_matched_with_intact_tags():
    chance = Random(0)
    for _ in range(1500):
        source, reference = tagged_pair(chance, WORDS)
        asked = request(source, *template_of(reference, chance))
        text = answer(asked, at_random(chance)).text
        assert are_intact(text, source), (asked, text)
        assert asked.template.matches(text), (asked, text)


def test_a_template_that_forbids_intact_tags_is_still_matched():
    chance = Random(1)
    for _ in range(300):
        parts = [chance.choice([None, None, "Haus", *placeholders(SOURCE), "<9/> See"]) for _ in range(4)]
        asked = request(SOURCE, *parts)
        text = answer(asked, at_random(chance)).text
        assert asked.template.matches(text), (asked, text)
        assert None not in parts or set(asked.tags) <= set(placeholders(text))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (SOURCE, "Klicken Sie auf <1>Speichern</1>, um <2/> Dateien zu behalten."),
        ("The <1>black</1> <2>cat</2> sleeps.", "Le <2>chat</2> <1>noir</1> dort."),
        ("<3/><1>The <2>black</2> cat sleeps.</1>", "<3/><1>Le chat <2>noir</2> dort.</1>"),
        ("Run <1>apt update</1> first.", "Führen Sie zuerst <1>apt update</1> aus."),
        ("One.<1/>Two.", "Eins.<1/>Zwei."),
        ("<1/>", "<1/>"),
    ],
)
def test_tags_go_with_their_words(source, expected):
    assert answer(request(source)).text == expected


def test_a_later_round_goes_by_the_first_response_and_asks_once():
    first, asked = answer(request(SOURCE)).text, []
    later = request(SOURCE, "Klicken Sie auf <1>", None, history=(Round(text=first),))
    assert answer(later, lambda requests: asked.extend(requests) or by_dictionary(requests)).text == first
    assert [(one.template, one.history[0].text) for one in asked] == [
        (Template(["Klicken Sie auf", None]), without_placeholders(first))
    ]


def test_a_draft_that_is_left_alone_comes_back_as_it_was():
    draft = "Klicken Sie auf <1>Speich</1>ern, um Dateien <2/>zu behalten."
    assert answer(request(SOURCE, draft=draft)).text == draft


def test_holes_stay_behind_their_words():
    text = "Klicken Speichern, um Dateien"
    response = answer(
        request(SOURCE, "Klicken <1>Speichern</1>,", None),
        lambda requests: [Response(text, {"holes": [21, 29]}) for _ in requests],
    )
    assert [RAW.split(response.text[:hole])[-1] for hole in response.details["holes"]] == ["um", "Dateien"]


@pytest.mark.parametrize(
    ("left", "bare", "expected"),
    [
        (Kept("auf <1>"), ["auf Speichern", "auf Sichern"], ["Speichern", "Sichern"]),
        (Kept("auf <1>Sp", open=True), ["auf Speichern", "auf Sparen"], ["eichern", "aren"]),
    ],
)
def test_a_suggestion_keeps_the_typed_tags_and_adds_none(left, bare, expected):
    asked = request(SOURCE, left, None, next_words=1, alternatives=1)
    response = answer(asked, lambda _: [Response(bare[0], {ALTERNATIVES: bare[1:]})])
    assert suggestions(asked.template, response) == expected


def test_a_match_gets_the_tags_of_this_source():
    match = "Klicken Sie auf <1>Speichern</1>, um <7>Dateien</7> zu behalten."
    text = with_own_tags(match, request(SOURCE))
    assert are_intact(text, SOURCE)
    assert "auf <1>Speichern</1>, um" in text
    assert with_own_tags(match, request("Click Save.")) == without_placeholders(match)
    assert with_own_tags(match, Request(source="Click Save.", pair=PAIR)) == match


def test_the_kind_memory_offers_a_match_of_a_tmx_with_the_tags_of_the_source(write):
    sides = {"en": 'Click <hi x="1">Save</hi> to keep files.', "de": 'Auf <hi x="1">Speichern</hi> klicken.'}
    unit = "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in sides.items())
    write("memory.tmx", [f'<tmx><header srclang="en"/><body><tu>{unit}</tu></body></tmx>'])
    sources = ["Click <b>Save</b> to keep files.", "Click <b>Save</b> to keep files.<br>", "Click Save to keep files."]
    references = ["Auf <b>Speichern</b> klicken.", "Auf <b>Speichern</b> klicken.<br>", "Auf Speichern klicken."]
    system = f'memory:otherwise="outputs:file={write("none", ["x"] * 3)}"'
    (row,) = mtloop.simulate(system, sources, references, memory="memory.tmx", tags="keep").rows
    assert (row["cost"], row["tags_intact"]) == (0, 1)


def test_a_request_without_tags_is_left_alone_and_too_many_are_refused():
    plain = replace(request(SOURCE), tags=())
    assert answer(plain, lambda requests: [Response(requests[0].source)]).text == SOURCE
    assert "501 tags" in answer(request("a " + "<1/>" * (MAX_TAGS + 1))).error


@pytest.mark.parametrize("kind", ["transformer", "prefix", "lcd", "bitiimt", "infill", "ape"])
def test_every_kind_keeps_tags_and_templates_in_whole_dialogues(kind, tmp_path):
    words, chance = list("abcdefgh"), Random(2)
    trained_as = kind if kind in ("ape", "bitiimt", "infill") else "transformer"
    folder = random_model(tmp_path / kind, trained_as, word_vocabulary(words))
    system = f"{kind}:model={folder},beam=2" + ",confidence=raw" * (kind == "infill")
    sources, references = zip(*(tagged_pair(chance, [f" {word} " for word in words]) for _ in range(3)), strict=True)
    report = mtloop.simulate(system, sources, references, draft=references[::-1], tags="keep", rounds=3, batch=3)
    row = report.rows[0]
    assert (row["failed"], row["kept"], row["tags_intact"]) == (0, 1, 1)
