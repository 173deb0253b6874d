from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.any_template import texts
from support.shared_systems import FAST, shared_system

from mtloop import Kept, Pair, Request, Template
from mtloop.harness.core.completion import at_caret, first_words, suggestion, suggestions, typed_before

pytestmark = pytest.mark.slow

SOURCE = "The government has decided to build a new hospital."


def request(left, right="", words=3, alternatives=0, **more):
    asked = {"template": at_caret(left, right), "next_words": words, "alternatives": alternatives}
    return Request(source=SOURCE, pair=Pair("en", "de"), **asked, **more)


def suggested(kind, *arguments, **options):
    asked = request(*arguments, **options)
    [response] = shared_system(kind, **FAST).respond([asked])
    assert asked.template.matches(response.text), response
    return suggestions(asked.template, response)


@pytest.mark.parametrize("kind", ["prefix", "lcd", "bitiimt", "infill"])
def test_every_kind_writes_only_the_next_words(kind):
    assert suggested(kind, "", words=2) == ["Die Regierung"]
    assert suggested(kind, "Die Regierung hat beschlossen, ein neues Kra", words=1) == ["nkenhaus"]
    assert suggested(kind, "Die R", "hat beschlossen") == ["egierung"]


def test_alternatives_differ_in_their_first_word():
    found = suggested("prefix", "Die Regierung hat ", alternatives=3)
    assert found[0].startswith(" beschlossen")
    assert len({one.split()[0] for one in found}) == len(found) > 2


def test_the_words_are_those_of_the_whole_search():
    system, template = shared_system("prefix", **FAST), at_caret("Die Regierung hat beschlossen, e")
    [whole] = system.respond([Request(source=SOURCE, pair=Pair("en", "de"), template=template)])
    assert suggested("prefix", template.kept[0].text, words=2) == [
        first_words(template, suggestion(template, whole.text), 2)
    ]


def test_an_answer_depends_neither_on_its_batch_nor_on_the_keys_before():
    system, typed = shared_system("prefix", **FAST), "Die Regierung will e"
    lefts = [typed[:size] for size in (0, 5, 14, 15, 20, 4)]
    alone = [system.respond([request(left, words=1)])[0].text for left in lefts]
    assert [one.text for one in system.respond([request(left, words=1) for left in lefts])] == alone
    assert [system.respond([request(left, words=1, dialogue="d")])[0].text for left in lefts] == alone


@settings(max_examples=25)
@given(texts, texts | st.just(""), st.sampled_from(["", " "]))
def test_any_typed_text_comes_back_with_no_more_words_than_were_asked(left, right, space):
    for one in suggested("prefix", left + space, right, words=2, alternatives=1):
        assert first_words(at_caret(left + space, right), one, 2) == one


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        ([None, Kept("Kr", True), None], "Krankenhaus"),
        ([None, "Die Regierung", None, Kept("b", True), None, "ein neues", None], "beschlossen"),
        ([None, "ein neues", None, Kept("b", True), None], "bauen"),
    ],
)
def test_infill_finds_a_word_between_contexts_that_do_not_touch_it(parts, word):
    asked = replace(request("", words=1, alternatives=2), template=Template(parts))
    [response] = shared_system("infill", **FAST).respond([asked])
    best, *others = suggestions(asked.template, response)
    assert typed_before(asked.template).text + best == word
    assert len(others) == 2
