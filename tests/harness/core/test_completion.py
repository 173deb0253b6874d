import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.any_template import templates, texts
from support.scripted import Filler, Scripted

from mtloop import InputError, Kept, Pair, Request, Response, Template
from mtloop.harness.core.completion import at_caret, first_words, suggesting, suggestion, suggestions
from mtloop.harness.core.loop import ask

WHOLE = "Das Haus, das brennt, steht am See."


def asked(system, template, words=2, alternatives=0, tokenized=False):
    options = {"next_words": words, "alternatives": alternatives, "segment": "0"}
    request = Request(source="The house.", pair=Pair("en", "de"), template=template, **options)
    return ask(system, [request], tokenized)[0].response


@pytest.mark.parametrize("uses", ["template", "prefix", "source"])
@pytest.mark.parametrize(
    ("left", "right", "text", "added"),
    [
        ("", "", "Das Haus", "Das Haus"),
        ("Das ", "", "Das Haus,", " Haus,"),
        ("Das", "", "Das Haus,", " Haus,"),
        ("Das Ha", "", "Das Haus,", "us,"),
        ("Das Haus, das br", "steht am See.", "Das Haus, das brennt, steht am See.", "ennt,"),
        ("Das Haus, das brennt, st", "am See.", WHOLE, "eht"),
        ("", "am See.", "Das Haus am See.", "Das Haus"),
        (WHOLE, "", WHOLE, ""),
    ],
)
def test_a_whole_answer_is_cut_to_the_next_words(uses, left, right, text, added):
    template = at_caret(left, right)
    response = asked(Scripted(WHOLE, uses=uses), template)
    assert (response.text, suggestion(template, response.text)) == (text, added)


@pytest.mark.parametrize("uses", ["template", "prefix", "source"])
def test_the_caret_is_at_the_open_part_wherever_that_stands(uses):
    system, template = Scripted(WHOLE, uses=uses), Template([None, "Haus", None, Kept("st", True), None, "See", None])
    assert asked(system, template, words=1).text == "Haus steht See"
    [sent] = system.requests
    assert (sent.template, sent.next_words) == ((template, 1) if uses == "template" else (Template(), None))


def test_a_free_translation_is_taken_up_where_most_of_the_typed_words_stand():
    system = Scripted("Er sah das Boot und das Haus brennen.", uses="source")
    assert asked(system, at_caret("Sie sah ein Schiff und das ")).text == "Sie sah ein Schiff und das Haus brennen"
    assert asked(system, at_caret("Sie sah ein Schi")).text == "Sie sah ein Schi"


def test_alternatives_are_cut_too_and_those_that_are_of_no_use_are_dropped():
    others = ["Das Haus steht.", "Ein Heim.", 7, "Das Heim steht.", "Das Hotel", "Das Hospiz"]
    system, template = Scripted(Response(WHOLE, {"alternatives": others, "mine": 1})), at_caret("Das H")
    response = asked(system, template, words=1, alternatives=2)
    assert response == Response("Das Haus", {"mine": 1, "alternatives": ["Das Heim", "Das Hotel"]})
    assert suggestions(template, response) == ["aus", "eim", "otel"]


def test_a_breach_is_left_as_it_came_and_suggests_nothing():
    template = at_caret("Ein H")
    assert (response := asked(Scripted(WHOLE), template)).text == WHOLE
    assert suggestions(template, response) == suggestions(template, asked(Scripted(OSError()), template)) == []


def test_tokenized_text_gets_tokenized_alternatives():
    system = Scripted(Response(WHOLE, {"alternatives": ["Das Heim."]}))
    system.needs_raw_text = True
    response = asked(system, at_caret("Das "), alternatives=1, tokenized=True)
    assert response == Response("Das Haus ,", {"alternatives": ["Das Heim ."]})


@pytest.mark.parametrize(("words", "alternatives"), [(0, 0), (-1, 0), (51, 0), (1, -1), (1, 11)])
def test_counts_beyond_the_limits_are_refused(words, alternatives):
    with pytest.raises(InputError, match="Ask for 1 to 50 next_words"):
        asked(Filler(), at_caret("Das"), words, alternatives)


@given(templates, st.integers(1, 3))
def test_what_is_cut_short_still_matches(template, words):
    assert template.matches(asked(Filler("x y, z"), template, words).text)


@given(texts | st.just(""), texts | st.just(""), st.sampled_from(["", " Boot", " Boot, das", " 中文"]))
def test_a_suggestion_is_read_back_as_it_was_put_in(left, right, added):
    template, added = at_caret(left, right), added if left else added.strip()
    assert suggestion(template, suggesting(template, added)) == added
    assert first_words(template, added, 3) == added
