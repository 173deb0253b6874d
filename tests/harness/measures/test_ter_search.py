from random import Random

import pytest
from sacrebleu.metrics import lib_ter
from support.scored_pairs import scored_pairs

from mtloop.harness.measures import ter_search
from mtloop.harness.measures.ter_search import Edits, operations


def text(chance, length, words):
    return [str(word) for word in chance.choices(range(words), k=length)]


def garbled(chance, goal, words, longest):
    """With stretches moved, dropped, doubled and made up. Long ones take the best path out of the beam."""
    ours = list(goal)
    for _ in range(chance.randint(1, 4)):
        start, length = chance.randint(0, len(ours)), chance.randint(1, longest)
        stretch = chance.choice([ours[start : start + length], text(chance, length, words)])
        if chance.random() < 0.6:
            del ours[start : start + length]
        target = chance.randint(0, len(ours))
        ours[target:target] = stretch * chance.randint(0, 2)
    return ours


def sacrebleus(start, goal):
    """Its search, step by step, as its own function gives only the sum."""
    distance, shifts, tried = lib_ter.BeamEditDistance(goal), 0, 0
    while True:
        gain, shifted, tried = lib_ter._shift(start, goal, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return Edits(*map(distance(start)[1].count, "ids"), shifts)
        start, shifts = shifted, shifts + 1


def test_the_edits_are_as_many_as_sacrebleus():
    chance, shifts = Random(0), 0
    for _ in range(150):
        start, goal = (text(chance, chance.randint(0, 12), 5) for _ in range(2))
        edits = operations(start, goal)
        assert sum(edits) == lib_ter.translation_edit_rate(start, goal)[0]
        shifts += edits.shifts
    assert shifts > 50


@pytest.mark.parametrize(("length", "words", "longest", "cases"), [(30, 3, 8, 5), (45, 20, 25, 3), (90, 900, 40, 2)])
def test_long_and_repetitive_texts_have_sacrebleus_edits_of_each_kind(length, words, longest, cases):
    chance = Random(length)
    for _ in range(cases):
        goal = text(chance, length, words)
        start = garbled(chance, goal, words, longest)
        assert operations(start, goal) == sacrebleus(start, goal)


LIMITS = {
    "_BEAM": "_BEAM_WIDTH",
    "_MOST_TRIED": "_MAX_SHIFT_CANDIDATES",
    "_FARTHEST_MATCH": "_MAX_SHIFT_DIST",
    "_LONGEST_SHIFT": "_MAX_SHIFT_SIZE",
}


@pytest.mark.parametrize(("limit", "value"), list(zip(LIMITS, (3, 20, 4, 2), strict=True)))
def test_each_limit_binds_where_sacrebleus_does(monkeypatch, limit, value):
    """Made small in both, a limit decides many short texts, which sacrebleu scores quickly."""
    assert getattr(ter_search, limit) == getattr(lib_ter, LIMITS[limit])
    chance = Random(1)
    goals = [text(chance, chance.randint(1, 18), 8) for _ in range(150)]
    pairs = [(garbled(chance, goal, 8, 6), goal) for goal in goals]
    before = [operations(*pair) for pair in pairs]
    monkeypatch.setattr(ter_search, limit, value)
    monkeypatch.setattr(lib_ter, LIMITS[limit], value)
    assert [operations(*pair) for pair in pairs] == [sacrebleus(*pair) for pair in pairs] != before


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 60), (2, 200), (200, 2), (3, 150), (20, 90), (90, 26)])
def test_texts_of_very_different_lengths(ours, theirs):
    chance = Random(ours)
    start, goal = text(chance, ours, 40), text(chance, theirs, 40)
    assert operations(start, goal) == sacrebleus(start, goal)


@pytest.mark.data
def test_a_sample_of_every_public_set(data):
    """tests/benchmarks/ter_equality.py takes every line."""
    pairs = [pair for _, some in scored_pairs(data, every=1000) for pair in some]
    assert len(pairs) > 80
    assert [sum(operations(*pair)) for pair in pairs] == [lib_ter.translation_edit_rate(*pair)[0] for pair in pairs]
