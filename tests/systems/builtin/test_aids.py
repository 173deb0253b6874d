"""`terms=true` and `adapt=true`. A model with random weights wants nothing of an aid, so only the search can use it.

The texts are model-written.
"""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import foreign
from support.any_template import templates, texts
from support.shared_systems import FAST, shared_system
from support.tiny import random_model

import mtloop
from mtloop import Kept, Match, Pair, Request, Round, Template, Term, Unit
from mtloop.systems.builtin.adaptation import adaptation
from mtloop.systems.builtin.terms import with_terms_shown
from mtloop.systems.training.initialization import learn_vocabulary

PAIR = Pair("en", "de")
KINDS = ["transformer", "prefix", "lcd", "infill", "infill:adapter=false"]
SOURCE, TARGET = "the house 12 is at the lake", "Das Haus 12 steht am See."
MATCH = Match(SOURCE.replace("12", "3"), TARGET.replace("12", "3"), 0.9)
VOCABULARY = learn_vocabulary([*foreign.GERMAN, SOURCE, TARGET, "0123456789 • ®"] * 5, 110)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    for kind in ("transformer", "infill"):
        random_model(folder / kind, kind, VOCABULARY, decoder_layers=1)

    @cache
    def system(kind, options="beam=2,terms=true,adapt=true"):
        model = folder / ("infill" if kind == "infill" else "transformer")
        return mtloop.load_system(f"{kind}{',' if ':' in kind else ':'}model={model},{options}", device="cpu")

    return system


def answer(system, source=SOURCE, **fields):
    [response] = system.respond([Request(source=source, pair=PAIR, **fields)])
    assert response.error is None
    return response.text


def test_aids_are_used_only_when_asked_for(load):
    plain = load("lcd", "beam=2")
    plain.learn(Request(source=SOURCE, pair=PAIR, job="job"), TARGET)
    assert answer(plain, terms=(Term("lake", "Teich"),), matches=(MATCH,), job="job") == answer(plain)
    assert answer(plain) == answer(load("lcd"))
    assert {"terms", "adapt"} == load("lcd").provenance.keys() - plain.provenance.keys()


@pytest.mark.parametrize("kind", KINDS)
def test_a_close_match_comes_back_with_the_new_number(load, kind):
    assert answer(load(kind), matches=(MATCH,)) == TARGET
    assert answer(load(kind), context=(Unit(MATCH.source, MATCH.target),)) == TARGET


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_match_fills_the_blanks_round_the_kept_text(load, kind):
    parts = ["Das Haus 12", None] if kind == "prefix" else ["Das", None, "12 steht", None, "See."]
    system = load(kind, "beam=8,adapt=true")  # room for a hypothesis in each bank of kept tokens
    assert answer(system, matches=(MATCH,), template=Template(parts)) == TARGET


def test_a_suggestion_follows_a_match(load):
    asked = {"template": Template([Kept("Das Haus 12 st", open=True), None]), "next_words": 1}
    assert answer(load("prefix"), matches=(MATCH,), **asked) == "Das Haus 12 steht"


@pytest.mark.parametrize("template", [[], ["Das Haus ~", None]])
def test_characters_that_the_vocabulary_lacks_are_taken_from_a_match(load, template):
    assert not any(map(VOCABULARY.spells, "~{"))
    match = replace(MATCH, target="Das Haus ~ 3 steht am { See.")
    assert answer(load("lcd"), matches=(match,), template=Template(template)) == "Das Haus ~ 12 steht am { See."


@pytest.mark.parametrize("kind", ["transformer", "infill"])
def test_a_lesson_serves_its_own_job_and_the_latest_counts(load, kind):
    system, lesson = load(kind), Request(source=MATCH.source, pair=PAIR, job="one")
    before = answer(system, job="one")
    system.learn(lesson, MATCH.target)
    assert answer(system, job="one") == TARGET
    assert answer(system, job="other") == answer(system) == before != TARGET
    system.learn(lesson, "Ein Haus 3 😀")
    assert answer(system, MATCH.source, job="one", matches=(replace(MATCH, similarity=1),)) == "Ein Haus 3 😀"


def test_the_job_that_has_rested_longest_is_forgotten(load, monkeypatch):
    monkeypatch.setattr(adaptation, "MOST_JOBS", 2)
    system = load("transformer", "adapt=true")
    for job in "abac":
        system.learn(Request(source=SOURCE, pair=PAIR, job=job), TARGET)
    assert [answer(system, job=job) == TARGET for job in "abc"] == [True, False, True]


@pytest.mark.parametrize("kind", ["lcd", "infill"])
def test_a_batch_changes_no_answer(load, kind):
    plain = Request(source=SOURCE, pair=PAIR)
    requests = [
        replace(plain, matches=(MATCH,), template=Template(["Das Haus", None])),
        replace(plain, source="the lake"),
        replace(plain, matches=(replace(MATCH, source="the house", target="Das Haus"),)),
        replace(plain, terms=(Term("lake", "Teich"),), template=Template([None, "am", None])),
    ]
    alone = [load(kind).respond([one])[0].text for one in requests]
    assert [one.text for one in load(kind).respond(requests)] == alone


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(template=templates, terms=st.lists(st.tuples(texts, texts), max_size=3), match=st.tuples(texts, texts))
def test_any_terms_join_any_template_whatever_the_match(load, kind, template, terms, match):
    template = {"transformer": Template(), "prefix": template.prefix()}.get(kind, template)
    aids = {"terms": tuple(Term(*one) for one in terms), "matches": (Match(*match, 0.6),)}
    text = answer(load(kind), "Haus See", template=template, **aids)
    assert not template or template.matches(text)
    for target in dict(reversed(terms)).values() if template.blanks or not template else ():
        assert " ".join(target.lower().split()) in " ".join(text.lower().split())


def test_a_term_wins_over_a_match_of_the_very_source(load):
    text = answer(load("transformer"), terms=(Term("lake", "Teich"),), matches=(Match(SOURCE, TARGET, 1),))
    assert "Teich" in text


def test_terms_that_the_kept_text_has_or_that_hold_each_other_are_written_once(load):
    terms = Term("house", "中心"), Term("the lake", "Seeufer😀"), Term("lake", "ufer😀"), Term("lake", "Teich")
    text = answer(load("lcd"), terms=terms, template=Template(["中心", None]))
    assert [text.count(one) for one in ("中心", "Seeufer😀", "😀", "Teich")] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("kind", "revised", "is_forced"),
    [
        ("lcd", [["Das Haus am", None, "steht."]], False),
        ("lcd", [["Das Haus am", None, "steht."], ["Das", None]], False),
        ("infill", [["Das Haus am", None, "steht."]], False),
        ("prefix", [["Das Haus am Ufer", None]], False),
        ("prefix", [["Ein", None]], True),  # the editor has not read so far
        ("prefix", [["Das Haus am 中", None]], True),
    ],
)
def test_a_term_that_the_editor_deleted_is_not_forced_again(load, kind, revised, is_forced):
    *earlier, template = map(Template, revised)
    history = Round(text="Das Haus am 中心 steht."), *(Round(template=one, text="Das Haus am Ufer") for one in earlier)
    text = answer(load(kind), terms=(Term("lake", "中心"),), template=template, history=history)
    assert ("中心" in text) == is_forced


@pytest.mark.parametrize(
    ("source", "terms", "shown"),
    [
        ("Lakes and a lake", {"lake": "see"}, "See and a see"),
        ("a flake of lake-house", {"lake": "See", "lake house": "Haus"}, "a flake of Haus"),
        ("it is IT (a.b)", {"IT": "Haus", "(a.b)": "See"}, "it is Haus See"),
        ("the lake", {"lake": "中心"}, "the lake"),
    ],
)
def test_terms_are_shown_in_place_of_whole_words(source, terms, shown):
    request = Request(source=source, pair=PAIR)
    assert with_terms_shown(request, [Term(*one) for one in terms.items()], VOCABULARY).source == shown


@pytest.mark.slow
def test_t5_fits_in_a_term_and_takes_a_match_past_its_shortlist():
    system = shared_system("transformer:terms=true,adapt=true", **FAST)
    assert answer(system, "The house is small.", terms=(Term("house", "Gebäude"),)) == "Das Gebäude ist klein."
    match = Match("Valve AB12 takes 5 ~ 24V.", "Absperrschieber AB12 verträgt 5 ~ 24 V.", 0.9)
    text = answer(system, "Valve XK7 takes 5 ~ 48V.", matches=(match,))
    assert text == "Absperrschieber XK7 verträgt 5 ~ 48 V."
