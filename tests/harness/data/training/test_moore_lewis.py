import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.training.moore_lewis import END, START, UNKNOWN, LanguageModel, most_in_domain


def test_kneser_ney_by_hand():
    model = LanguageModel([["a", "b"], ["b", "b"]], ["a", "b"], order=2)
    # Of the 5 kinds of bigram, 3 end in b. After b came b once and the end twice.
    alone = (3 - 0.75) / 5 + 0.75 * 3 / 5 / 4
    assert model.probability(("b", "b")) == pytest.approx((1 - 0.75) / 3 + 0.75 * 2 / 3 * alone)


@given(st.lists(st.lists(st.sampled_from("abcd")), min_size=1), st.lists(st.sampled_from("abc"), max_size=4))
def test_probabilities_add_up_to_one(sentences, history):
    model, context = LanguageModel(sentences, "abc"), (*[START] * 4, *history)[-4:]
    assert sum(model.probability((*context, word)) for word in ("a", "b", "c", UNKNOWN, END)) == pytest.approx(1)


@pytest.mark.slow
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
