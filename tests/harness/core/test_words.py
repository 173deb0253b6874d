import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.core.words import RAW, TOKENIZED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Das Haus, am See.", ["Das", "Haus", ",", "am", "See", "."]),
        ("E-Mail geht's l’eau", ["E-Mail", "geht's", "l’eau"]),
        ("Ein- und -ausgang", ["Ein", "-", "und", "-", "ausgang"]),
        ("3,5 km²", ["3", ",", "5", "km²"]),
        ("Cafe\u0301 हिन्दी", ["Cafe\u0301", "हिन्दी"]),
        ("我用iPhone写コード", ["我", "用", "iPhone", "写", "コ", "ー", "ド"]),
        ("a\u00a0b\u2028c", ["a", "b", "c"]),
    ],
)
def test_raw_words(text, words):
    assert RAW.split(text) == words


@given(st.text())
def test_words_hold_every_character_but_spaces(text):
    assert "".join(RAW.split(text)) == "".join(text.split())
    assert TOKENIZED.split(text) == text.split()


def test_source_words_are_counted_as_translators_count_them():
    texts = ["We don't sell e-mail for 3.50 – in the U.S.A. !", "我有 3 个 iPhone。", "…"]
    assert [RAW.source_words(text) for text in texts] == [9, 5, 1]
