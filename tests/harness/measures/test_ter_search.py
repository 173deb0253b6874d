from random import Random

import pytest
from sacrebleu.metrics import lib_ter

from mtloop.harness.measures.ter_search import _distances, operations


def text(chance, length, letters):
    return chance.choices("abcdefghijklmnopqrstuvwxyz"[:letters], k=length)


def test_the_edits_are_as_many_as_sacrebleus():
    chance, shifts = Random(0), 0
    for _ in range(150):
        start, goal = (text(chance, chance.randint(0, 12), 5) for _ in range(2))
        edits = operations(start, goal)
        assert sum(edits) == lib_ter.translation_edit_rate(start, goal)[0]
        shifts += edits.shifts
    assert shifts > 50


def test_the_search_gives_up_where_sacrebleus_does(monkeypatch):
    chance = Random(1)
    pairs = [(text(chance, 14, 4), text(chance, 14, 4)) for _ in range(20)]
    unbounded = [sum(operations(*pair)) for pair in pairs]
    monkeypatch.setattr(lib_ter, "_MAX_SHIFT_CANDIDATES", 30)
    bounded = [sum(operations(*pair)) for pair in pairs]
    assert bounded == [lib_ter.translation_edit_rate(*pair)[0] for pair in pairs] != unbounded


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (2, 200), (200, 2), (40, 130), (130, 40), (120, 120)])
def test_distances_keep_to_sacrebleus_beam(ours, theirs):
    chance = Random(ours)
    goal = text(chance, theirs, 26)
    texts = [text(chance, ours, 26), ((goal[35:] + goal[:35]) * ours)[:ours]]  # the best path lies outside the beam
    assert _distances(texts, goal) == [lib_ter.BeamEditDistance(goal)(one)[0] for one in texts]
