"""The editor `completer`, and the savings that are retraced from its dialogues."""

from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.any_template import texts
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop.harness.core import loop
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.words import RAW, TAGGED
from mtloop.harness.editors.editor import EditorAtWork
from mtloop.harness.editors.prefix import Completer
from mtloop.harness.measures.keystrokes import Retracing, Typing, step

SOURCE, REFERENCE = "The young dog barks loudly.", "Der junge Hund bellt laut."
ANSWERS = "Der alte Hund schreit.", "Der junge Hund schreit.", "Der junge Hund bellt laut."


def typed(options="", system=None, **more):
    return mtloop.simulate([system or Scripted(*ANSWERS)], [SOURCE], [REFERENCE], editor=f"completer{options}", **more)


def test_a_dialogue_by_hand():
    # Take "Der" and type " j". Take "unge" and " Hund", and type " b". Take "ellt laut." with one key.
    [row] = typed(":latency=0", system := Scripted(*ANSWERS)).rows
    sent = [(request.template.to_wire(), request.next_words) for request in system.requests]
    half_typed = [([{"text": text, "open": True}, None], 3) for text in ("Der j", "Der junge Hund b")]
    assert sent == [([], None), *half_typed]
    assert (row["cost"], row["keys_saved_share"]) == (2, pytest.approx(1 - 8 / 26))
    assert row["post_editing_cost"] == 16


def test_its_seconds_by_hand():
    [row] = typed(":latency=0", cost="seconds").rows
    read = (7 + 15 + 8) / 5  # "Der alte", "unge Hund schreit", "ellt laut."
    expected = {"source": 2.211 + 5 * 2.1989, "rereading": read * 0.5042, "thinking": 2 / 5 * 0.9728}
    assert row["cost_parts"] == pytest.approx(
        expected | {"editing": 1.9 + 6 * 0.28, "reading": 0, "asking": 0, "waiting": 0}
    )
    assert row["time_saved_share"] == pytest.approx(1 - row["cost"] / row["scratch_cost"])


def test_a_late_suggestion_is_neither_used_nor_read_and_nobody_waits():
    system = Scripted("", REFERENCE)
    [row] = typed(":latency=0.21,spread=0", system, cost="seconds").rows
    assert (row["keys_saved_share"], row["rounds"]) == (0, len(REFERENCE))
    assert row["cost"] == pytest.approx(row["scratch_cost"])
    in_time = typed(":latency=0.19,spread=0", system).rows[0]
    assert in_time["keys_saved_share"] == typed(":latency=0.21,speed=4,spread=0", system).rows[0]["keys_saved_share"]
    assert in_time["keys_saved_share"] == pytest.approx(1 - 3 / 26)
    # The slow run has an answer for every key, so it retraces the quick one exactly.
    assert row["by_latency"][0]["keys_saved_share"] == pytest.approx(in_time["keys_saved_share"])


def test_a_slow_system_is_late_by_its_measured_time_unless_it_is_batched(monkeypatch):
    ask_once = loop.ask_once
    monkeypatch.setattr(loop, "ask_once", lambda *asked: (ask_once(*asked)[0], 60_000.0))
    timed, batched = typed(system=Scripted("", REFERENCE)), typed(system=Scripted("", REFERENCE), batch=2)
    assert (timed.rows[0]["keys_saved_share"], batched.rows[0]["keys_saved_share"]) == (0, pytest.approx(1 - 3 / 26))
    assert "counts as instant" in str(batched)


def test_cost_and_latency_change_the_price_and_not_the_dialogue():
    quick, slow = (typed(":latency=0", cost="seconds", latency=wait).rows[0] for wait in (None, 60))
    typed(":latency=0")
    first, *others = ([one.revisions for one in stored_dialogues(run)[0]] for run in (1, 2, 3))
    assert others == [first, first]
    assert slow["cost"] > quick["cost"]
    assert slow["cost_parts"]["waiting"] == 0


def test_a_system_that_suggests_nothing_is_post_edited_and_a_failure_leaves_typing():
    systems = [Scripted(ANSWERS[0], uses="source", name="plain"), Scripted(ANSWERS[0], OSError(), name="failing")]
    plain, failing = mtloop.simulate(systems, [SOURCE], [REFERENCE], editor="completer:latency=0").rows
    assert (plain["cost"], plain["keys_saved_share"], plain["by_latency"]) == (16, None, [])
    assert (failing["failed"], failing["keys_saved_share"]) == (1, pytest.approx(2 / 26))


@pytest.mark.parametrize("order", [1, -1])
def test_a_system_that_suggests_nothing_is_not_said_to_have_other_segments(order):
    systems = [Scripted(ANSWERS[0], uses="source", name="plain"), Scripted(*ANSWERS)][::order]
    results = mtloop.simulate(systems, [SOURCE], [REFERENCE], editor="completer:latency=0")
    assert [row["on_shared"] for row in results.rows] == [{}, {}]
    assert "Keys saved" in str(results)
    assert "Systems differ" not in str(results)


def test_the_charts_show_the_saving_by_latency(tmp_path):
    names = {file.name for file in typed().write_charts(tmp_path)}
    assert {"keys-saved-by-latency.svg", "time-saved-by-latency.svg"} <= names
    assert "bleu-by-step.svg" not in names


def test_pauses_average_the_speed():
    assert fmean(Typing(4, 0.5, 3, None).pause("x", place) for place in range(2000)) == pytest.approx(0.25, rel=0.03)


def test_a_placeholder_is_one_key():
    assert step("a <1>b</1>", 2, "", TAGGED).typed == "<1>"


@settings(max_examples=60)
@given(st.lists(texts, min_size=1, max_size=4).map(" ".join), texts, st.sampled_from([0, 0.15, 9]))
def test_retracing_finds_the_keys_that_the_editor_typed(reference, filling, latency):
    editor = EditorAtWork(Segment(0, "x", reference), Completer(latency=latency), "c", RAW, "template", None, 0)
    [dialogue] = loop.converse(Filler(filling), [(editor.segment, editor)], "d", mtloop.Pair("en", "de"), False, False)
    typing = Typing(5, 0.5, 3, latency)
    steps = [one for _, one in Retracing(dialogue, typing, RAW).steps(typing)]
    assert "".join(one.taken + one.typed for one in steps) == reference
    recorded = ["".join(span.new for span in one.spans if span.op == "insert") for one in dialogue.revisions[1:]]
    assert [one.typed for one in steps] == recorded
