"""A job's index, against counting by hand."""

import math
from random import Random

import pytest

from mtloop import Unit
from mtloop.systems.builtin.adaptation import memory
from mtloop.systems.builtin.adaptation.memory import JobMemory, Statistics


def test_a_full_memory_knows_only_its_latest_units(monkeypatch):
    monkeypatch.setattr(memory, "MOST_UNITS", 12)
    chance, words = Random(0), list("abcdefghij")
    units = [Unit(*(" ".join(chance.sample(words, 3)) for _ in range(2))) for _ in range(41)]
    job, latest = JobMemory([Unit("gone", "weg"), *units]), units[-12:]
    assert sorted(job.units, key=repr) == sorted(latest, key=repr)
    assert (job.latest_of("gone"), job.covering("gone", 3), job.age(Unit("gone", "weg"))) == (None, [], math.inf)
    assert [job.age(one) for one in latest[-3:]] == [2, 1, 0]
    for source, row in zip(words, Statistics([job]).association(words, words), strict=True):
        ours = [one for one in latest if source in one.source]
        for target, dice in zip(words, row, strict=True):
            both, theirs = (sum(target in one.target for one in some) for some in (ours, latest))
            assert dice == pytest.approx(2 * both / (len(ours) + theirs + 1))


def test_the_units_that_are_retrieved_cover_different_words():
    pumps = [Unit(f"the red pump {number}", "x") for number in range(4)]
    valve = Unit("one valve", "y")
    found = JobMemory([valve, *pumps, Unit("nothing alike", "z")]).covering("the red pump and valve", 2)
    assert set(found) == {valve, pumps[-1]}
