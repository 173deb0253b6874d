"""The editors `left-to-right` and `typist`, on worked examples."""

import pytest
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop

SOURCE, REFERENCE = ["The young dog barks loudly."], ["Der junge Hund bellt laut."]
ANSWERS = "Der alte Hund schreit.", "Der junge Hund schreit sehr laut.", "Der junge Hund bellt laut."


def templates(dialogue):
    return [past.template.to_wire() for past in dialogue.rounds[1:]]


def test_left_to_right_pays_only_for_what_it_types_and_sends_only_the_prefix():
    (row,) = mtloop.simulate(Scripted(*ANSWERS), SOURCE, REFERENCE, editor="left-to-right").rows
    assert templates(stored_dialogues()[0][0]) == [["Der junge", None], ["Der junge Hund bellt", None]]
    assert (row["cost"], row["rounds"], row["kept"], row["given"]) == (10, 2, 1, "prefix of corrected words")
    # Two of six words; ten keys, two moves of the mouse, and one action to accept, for 26 characters.
    assert (row["wsr"], row["ksmr"]) == pytest.approx((2 / 6, 13 / 26))
    assert mtloop.report(cost="imtlab").rows[0]["cost"] == 10 + 2


def test_left_to_right_pays_for_a_surplus_at_the_end():
    system = Scripted("Der junge Hund bellt laut. Sehr laut")
    (row,) = mtloop.simulate(system, SOURCE, REFERENCE, editor="left-to-right").rows
    assert (row["cost"], row["rounds"], row["wsr"]) == (2, 0, pytest.approx(1 / 6))


def test_typing_on_takes_no_mouse_and_rounds_default_to_all():
    report = mtloop.simulate(Filler("x"), ["x"], ["a b c d e f g h"], editor="left-to-right")
    assert (report.settings["rounds"], report.rows[0]["rounds"], report.rows[0]["wsr"]) == ("all", 7, 1)
    assert report.rows[0]["ksmr"] == pytest.approx((15 + 1) / 15)
    assert mtloop.simulate(Filler("x"), ["x"], ["a b c d"], editor="left-to-right", rounds=2).rows[0]["rounds"] == 2


def test_the_typist_leaves_the_word_open_until_it_types_a_space():
    system = Scripted("Derselbe Hund.", "Der alte Hund.", "Der jetzige Hund.", *REFERENCE)
    (row,) = mtloop.simulate(system, SOURCE, REFERENCE, editor="typist").rows
    opened = [[{"text": text, "open": True}, None] for text in ("Der j", "Der ju")]
    assert templates(stored_dialogues()[0][0]) == [["Der", None], *opened]
    assert (row["cost"], row["kept"], row["ksmr"], "wsr" in row) == (2, 1, pytest.approx((3 + 1 + 1) / 26), False)


def test_a_table_names_its_editor_and_thins_a_long_curve(command):
    report = mtloop.simulate(Filler(name="filler"), ["a"], ["b" * 26], editor="typist")
    shown = command("report").out
    assert "editor typist" in shown.splitlines()[0]
    curve = [line.split() for line in shown.partition("Round by round")[2].splitlines()]
    assert [int(cells[1]) for cells in curve if cells[:1] == ["filler"]] == [*range(11), 20, 25]
    assert len(report.rows[0]["curve"]) == 26
