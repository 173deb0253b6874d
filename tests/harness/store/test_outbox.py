"""How a long run is stored as it goes. tests/benchmarks/harness_scale.py measures it."""

import signal

import pytest
from support.scripted import Filler

import mtloop
from mtloop.harness.store import outbox

LINES = [f"Satz {number}" for number in range(12)]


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
