from dataclasses import replace

import pytest
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.store.runs import Store


def with_times(*dialogues):
    """The report of a run whose responses took these times. None is a failure."""
    texts = [f"source {number}" for number in range(len(dialogues))]
    mtloop.simulate(Scripted("a", "b x", "b c x"), texts, ["b c d"] * len(texts))
    with Store("mtloop.db") as store:
        run, (arm,) = store.run(), store.arms(1)
        stored = list(store.dialogues(arm.id).values())
        copy = store.add_run(run.settings.json, run.provenance, [arm], store.segments(1))
        made = []
        for one, times in zip(stored, dialogues, strict=True):
            rounds = [
                replace(past, ms=ms) if ms else replace(past, ms=None, text=None, error="down")
                for past, ms in zip(one.rounds, times, strict=False)
            ]
            made.append(Dialogue(one.segment, one.editor, tuple(rounds), one.closing))
        store.add_dialogues(store.arms(copy.id)[0].id, made)
    return mtloop.report(copy.id)


@pytest.mark.parametrize(
    ("dialogues", "so_far"),
    [
        ([[8908], [None]], [8908]),
        ([[100, 10, 1], [300, None]], [200, 110, 111]),
        ([[100, 10, 2], [300]], [200, 205, 206]),  # one that has ended waits no more
        ([[100, None]], [100, None]),
    ],
)
def test_waiting_so_far_never_takes_a_failure_for_no_wait(dialogues, so_far):
    assert [point["ms"] for point in with_times(*dialogues).rows[0]["curve"]] == so_far


@pytest.mark.parametrize(
    ("system", "kept"),
    [
        (Filler(), 1),
        (Scripted("a", "breach"), 0),
        (Filler(uses="source"), 1),  # it was sent no template
        (Scripted(RuntimeError("down")), None),
    ],
)
def test_kept_is_of_the_responses_that_had_a_template(system, kept):
    assert mtloop.simulate(system, ["a"], ["b c d"]).rows[0]["kept"] == kept
