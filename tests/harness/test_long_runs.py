"""What keeps a long run quick and small. tests/benchmarks/harness_scale.py measures it."""

import signal
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from support.scripted import Filler

import mtloop
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.data import testset
from mtloop.harness.data.testset import Spool
from mtloop.harness.store import outbox

LINES = [f"Satz {number}" for number in range(12)]


@given(st.lists(st.text()), st.slices(8))
def test_a_spool_is_as_a_list(texts, part):
    segments = [Segment(at, text, text, text or None, "d", (text,)) for at, text in enumerate(texts)]
    spool = Spool(segments)
    assert (list(spool), spool[part], list(zip(spool, reversed(spool), strict=True))) == (
        segments,
        segments[part],
        list(zip(segments, reversed(segments), strict=True)),
    )


def test_a_test_set_is_not_held_in_memory(write):
    name = write("text", (f"{number} {'Wort ' * 200}" for number in range(3000)))
    tracemalloc.start()
    found = testset.read_texts(name, name, None, "utf-8")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.segments) == 3000
    assert peak < Path(name).stat().st_size / 5


def test_dialogues_are_stored_each_second(monkeypatch):
    stored = []

    class Slow(Filler):
        def respond(self, requests):
            stored.append(mtloop.runs()[0]["dialogues"])
            return super().respond(requests)

    monkeypatch.setattr(outbox, "monotonic", lambda: 0.25 * max(len(stored) - 1, 0))  # the warm-up aside
    mtloop.simulate(Slow(uses="source"), LINES, LINES)
    assert stored[1:] == [0] * 4 + [4] * 4 + [8] * 4


def test_ctrl_c_in_the_middle_of_a_write_loses_nothing(monkeypatch):
    def interrupted(connection, finished, insert=outbox.insert_dialogues):
        signal.raise_signal(signal.SIGINT)
        insert(connection, finished)

    monkeypatch.setattr(outbox, "insert_dialogues", interrupted)
    monkeypatch.setattr(outbox, "monotonic", lambda: 0)
    monkeypatch.setattr(outbox, "_MOST_DIALOGUES", 5)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            mtloop.simulate(Filler(), LINES, LINES)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert mtloop.runs()[0]["dialogues"] == 5


def test_scoring_leaves_no_text_in_sacrebleus_caches():
    mtloop.simulate(Filler(), LINES, LINES)
    assert [kind.__call__.cache_info().currsize for kind in (Tokenizer13a, TercomTokenizer)] == [0, 0]
