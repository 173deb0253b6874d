from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop import InputError, Pair
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.training import ter_filter, triplets
from mtloop.harness.data.training.moore_lewis import END, START, UNKNOWN, LanguageModel, most_in_domain
from mtloop.harness.data.training.triplets import write_rows


class Marking:
    uses = "source"

    def respond(self, requests):
        assert all(request.source != "bad" for request in requests)
        return [f"{request.pair.target}({request.source})" for request in requests]


def test_translating_parallel_text_keeps_order_and_drops_failures(caplog):
    pairs = [("a long one", "x"), ("", "y"), ("bad", "z"), ("b", "w")]
    made = triplets.from_parallel_text(pairs, Marking(), Pair("en", "de"), False)
    assert list(made) == [("a long one", "x", "de(a long one)"), ("b", "w", "de(b)")]
    assert "translation: 1" in caplog.text


def test_a_round_trip():
    made = triplets.from_round_trips(["Haus"], Marking(), Marking(), Pair("en", "de"), False)
    assert list(made) == [("en(Haus)", "Haus", "de(en(Haus))")]


def test_kneser_ney_by_hand():
    model = LanguageModel([["a", "b"], ["b", "b"]], ["a", "b"], order=2)
    # Of the 5 kinds of bigram, 3 end in b. After b came b once and the end twice.
    alone = (3 - 0.75) / 5 + 0.75 * 3 / 5 / 4
    assert model.probability(("b", "b")) == pytest.approx((1 - 0.75) / 3 + 0.75 * 2 / 3 * alone)


@given(st.lists(st.lists(st.sampled_from("abcd")), min_size=1), st.lists(st.sampled_from("abc"), max_size=4))
def test_probabilities_add_up_to_one(sentences, history):
    model, context = LanguageModel(sentences, "abc"), (*[START] * 4, *history)[-4:]
    assert sum(model.probability((*context, word)) for word in ("a", "b", "c", UNKNOWN, END)) == pytest.approx(1)


@pytest.mark.data
def test_moore_lewis_finds_software_manuals_among_news(data):
    manuals, news = (
        list(read_lines(data / "ape/it-smt-en-de/dev.pe")),
        list(read_lines(data / "news/en-de/newstest2013.de")),
    )
    pool = manuals[:100] + news
    chosen = most_in_domain(manuals[100:], lambda: pool, top=100, sample_words=10_000, seed=0)
    assert len(chosen) == 100
    assert sum(position < 100 for position in chosen) > 50  # by chance, 3


def edited(length, changes):
    words = [f"w{number}" for number in range(length)]
    return " ".join(words), " ".join(["x"] * changes + words[changes:])


def test_the_filter_takes_the_nearest_triplets_and_no_outlier(monkeypatch):
    monkeypatch.setattr(ter_filter, "_CELLS_AT_ONCE", 24)
    real = ter_filter.statistics_of([edited(10, 1), edited(10, 1), edited(20, 4)])
    pool = [edited(10, 9), edited(12, 1), edited(10, 1), ("", "x"), edited(60, 4), edited(20, 4), edited(11, 1)]
    assert ter_filter.nearest_to(real, pool, neighbours=1, radius=1) == {2, 5, 6}
    assert ter_filter.nearest_to(real, pool, neighbours=5, radius=1) == {1, 2, 5, 6}


def test_statistics_do_not_depend_on_tokenization():
    raw, tokenized = ter_filter.statistics_of([("Ja, gut.", "Nein, gut!"), ("Ja , gut .", "Nein , gut !")])
    assert np.array_equal(raw, [4, 0, 0, 2, 0, 0.5])
    assert np.array_equal(raw, tokenized)


def test_output_is_whole_or_absent_and_replaces_nothing():
    def rows():
        yield "a", "b"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_rows(Path("made"), ["source", "reference"], rows())
    assert list(Path().iterdir()) == []
    write_rows(Path("made"), ["source", "reference"], [("two\nlines", "b")])
    with pytest.raises(InputError, match="already exists"):
        write_rows(Path("made"), ["source", "reference"], [])
    assert Path("made.src").read_text() == "two lines\n"
