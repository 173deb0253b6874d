import numpy as np

from mtloop.harness.data.training import ter_filter
from mtloop.harness.measures.ter_search import operations


def edited(length, changes):
    words = [f"w{number}" for number in range(length)]
    return " ".join(words), " ".join(["x"] * changes + words[changes:])


def test_the_filter_takes_the_nearest_triplets_and_no_outlier(monkeypatch):
    monkeypatch.setattr(ter_filter, "_CELLS_AT_ONCE", 24)
    real = ter_filter.statistics_of([edited(10, 1), edited(10, 1), edited(20, 4)], operations)
    pool = [edited(10, 9), edited(12, 1), edited(10, 1), ("", "x"), edited(60, 4), edited(20, 4), edited(11, 1)]
    assert ter_filter.nearest_to(real, pool, operations, neighbours=1, radius=1) == {2, 5, 6}
    assert ter_filter.nearest_to(real, pool, operations, neighbours=5, radius=1) == {1, 2, 5, 6}


def test_statistics_do_not_depend_on_tokenization():
    raw, tokenized = ter_filter.statistics_of([("Ja, gut.", "Nein, gut!"), ("Ja , gut .", "Nein , gut !")], operations)
    assert np.array_equal(raw, [4, 0, 0, 2, 0, 0.5])
    assert np.array_equal(raw, tokenized)
