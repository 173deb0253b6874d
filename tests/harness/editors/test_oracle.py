from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import converse
from mtloop.harness.core.words import RAW, word_rule
from mtloop.harness.editors.editor import EditorAtWork
from mtloop.harness.editors.oracle import Oracle, kept_positions

REFERENCE = "Der junge Hund bellt laut."
ANSWERS = "Der alte Hund schreit.", "Der junge Hund bellt sehr laut."


def test_the_worked_example():
    (row,) = mtloop.simulate(Scripted(*ANSWERS), ["The young dog barks loudly."], [REFERENCE]).rows
    [[dialogue]] = stored_dialogues()
    assert dialogue.rounds[1].template.to_wire() == ["Der junge Hund", None, "."]
    assert dialogue.closing.text == REFERENCE
    assert (row["cost"], row["rounds"], row["post_editing_cost"], row["kept"]) == (8, 1, 16, 1)
    assert [(point["round"], point["cost"]) for point in row["curve"]] == [(0, 0), (1, 7)]


@pytest.mark.parametrize(("uses", "rounds"), [("template", 0), ("source", 5)])
def test_plain_post_editing(uses, rounds):
    system = Scripted(*ANSWERS, uses=uses)
    (row,) = mtloop.simulate(system, ["source"], [REFERENCE], rounds=rounds).rows
    assert (row["cost"], row["rounds"], len(system.requests)) == (16, 0, 1)


def test_a_right_answer_costs_nothing():
    (row,) = mtloop.simulate(Scripted(REFERENCE), ["source"], [REFERENCE]).rows
    assert (row["cost"], row["rounds"], row["ter"]) == (0, 0, 0)


def test_a_prefix_system_is_sent_and_held_to_the_leading_part():
    system = Scripted(ANSWERS[0], "Der junge Hund bellt laut", uses="prefix")
    (row,) = mtloop.simulate(system, ["source"], [REFERENCE]).rows
    assert system.requests[1].template.to_wire() == ["Der junge Hund", None]
    assert (row["kept"], row["cost"]) == (1, 8)


def test_what_was_kept_is_not_given_up_for_a_longer_alignment():
    system = Scripted("e", "a e b c d")
    mtloop.simulate(system, ["source"], ["a b c d e f"], rounds=2)
    assert system.requests[1].template.to_wire() == ["a", None, "e", None]
    assert system.requests[2].template.to_wire() == ["a b", None, "e", None]


def test_it_holds_on_to_nothing_that_a_person_kept():
    history = (mtloop.Round(template=mtloop.Template(["a", None, "e", None]), text="a e b c d", matched=True),)
    turn = mtloop.Turn(text="a e b c d", reference="a b c d e f", history=history, own_history=False)
    assert Oracle().revise(turn).template.to_wire() == ["a b c d e", None]


@given(st.lists(st.sampled_from("abc"), max_size=12), st.data())
def test_its_last_template_tells_which_of_repeated_words_it_has_kept(wanted, data):
    """The independent answer carries the kept positions from round to round."""
    fills = st.lists(st.sampled_from("abcx"), max_size=4).map(" ".join)
    kept, history = set(), (mtloop.Round(text=data.draw(fills)),)
    while True:
        text = history[-1].text
        kept = {their for _, their in common_words(text.split(), wanted, kept)}
        kept.update([at for at in range(len(wanted)) if at not in kept][:1])
        template = Oracle().revise(mtloop.Turn(text=text, reference=" ".join(wanted), history=history)).template
        assert kept_positions(template, wanted, RAW) == sorted(kept)
        if not template.blanks:
            break
        filled = " ".join(part.text if part else data.draw(fills) for part in template)
        history += (mtloop.Round(template=template, text=filled, matched=True),)


def test_its_dialogues_are_the_oracles_whatever_its_label():
    mtloop.simulate(Scripted(REFERENCE), ["source"], [REFERENCE], editor="oracle:name=mine")
    assert stored_dialogues()[0][0].editor == "oracle"


def test_all_rounds_end_even_if_the_system_never_helps():
    (row,) = mtloop.simulate(Scripted("nein"), ["source"], [REFERENCE], rounds="all").rows
    assert (row["rounds"], row["kept"]) == (6, 0)


texts = (
    st.lists(st.sampled_from(["a", "b", "ab", " ", " ", "  ", ".", "-", "'", "„", "写", "😀"]))
    .map("".join)
    .map(str.strip)
)


@settings(max_examples=400)
@given(texts.filter(bool), texts, st.booleans(), st.sampled_from(["template", "prefix"]), st.sampled_from([0, 2, None]))
def test_every_dialogue_is_a_faithful_record_and_ends_at_the_reference(source, reference, tokenized, uses, rounds):
    segment, words = Segment(0, source, reference), word_rule(tokenized)
    work = [(segment, EditorAtWork(segment, Oracle(), "oracle", words, uses, rounds, 0))]
    (dialogue,) = converse(Filler("b", uses=uses), work, uuid4().hex, mtloop.Pair("en", "de"), tokenized, False)
    assert dialogue.closing.text == reference
    assert all(past.template.matches(reference, words) for past in dialogue.rounds)
    for past, revision in zip(dialogue.rounds, dialogue.revisions[1:], strict=True):
        assert "".join(span.old for span in revision.spans) == past.text
    if uses == "template":
        kept = [sum(len(words.split(part.text)) for part in past.template.kept) for past in dialogue.rounds]
        assert kept == sorted(set(kept))
