import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.core.spacing import separate
from mtloop.harness.core.words import _WORD, RAW, RAW_1, TOKENIZED, continues_run, raw_rules_agree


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


@given(st.text(st.characters(max_codepoint=0x2FF) | st.sampled_from("aZ9é ,. -’\u0301\u00ad\u200dก漢ж")))
def test_the_shortcut_for_latin_words_changes_no_word(text):
    assert RAW.split(text) == regex.findall(_WORD, text, regex.V1)


def test_the_shortcut_takes_no_sign_for_a_letter():
    text = " ".join(f"a{chr(code)}a a{chr(code)}" for code in range(0x400))
    assert RAW.split(text) == regex.findall(_WORD, text, regex.V1)


def test_source_words_are_counted_as_translators_count_them():
    texts = ["We don't sell e-mail for 3.50 – in the U.S.A. !", "我有 3 个 iPhone。", "…"]
    assert [RAW.source_words(text) for text in texts] == [9, 5, 1]


@pytest.mark.parametrize(
    ("text", "words", "before"),
    [
        ("ที่นี่มี๑๒ปี iPhoneของ", ["ที่", "นี่", "มี", "๑๒", "ปี", "iPhone", "ข", "อ", "ง"], 2),
        ("ကျောင်းသွား။", ["ကျော", "င်း", "သွား", "။"], 2),
        ("ཁྱི་རེད།", ["ཁྱི", "་", "རེ", "ད", "།"], 4),
        ("ខ្ញុំ\u200bទៅ", ["ខ្", "ញុំ", "\u200b", "ទៅ"], 3),
        ("か\u3099ｶﾞ葛\U000e0100", ["か\u3099", "ｶﾞ", "葛\U000e0100"], 6),
        ("می\u200cخوانم", ["می\u200cخوانم"], 3),
        ("ශ්\u200dරී", ["ශ්\u200dරී"], 3),
        ("അവന്\u200d വന്നു", ["അവന്\u200d", "വന്നു"], 3),  # the joiner ends the word's last letter
        ("Bau\u00adern\u2060haus E-\u00adMail", ["Bau\u00adern\u2060haus", "E-\u00adMail"], 9),
        ("\u200fב-\u200eWindows.\u200f", ["\u200f", "ב-\u200eWindows", ".", "\u200f"], 7),
    ],
)
def test_words_that_the_first_rule_miscounted(text, words, before):
    assert RAW.split(text) == words
    assert len(RAW_1.split(text)) == before
    assert not raw_rules_agree(text)


awkward = st.text("aä1 -'.中かทแ\u0e35\u0301\u3099\u00ad\u200c\u200f\u200b", max_size=8)


@given(awkward, st.sampled_from([RAW, RAW_1]), st.sets(st.integers(0, 8)))
def test_separating_makes_each_offset_a_boundary(text, words, offsets):
    apart = separate(text, offsets, words)
    assert apart.replace(" ", "") == text.replace(" ", "")
    wanted = {len(text[:offset].replace(" ", "")) for offset in offsets}
    assert wanted.isdisjoint(len(apart[:offset].replace(" ", "")) for offset in words.inner_offsets(apart))


@given(awkward, awkward)
def test_a_search_is_told_of_all_that_would_run_into_a_word(left, right):
    assert "".join(RAW.split(left + right)) == (left + right).replace(" ", "")
    assert raw_rules_agree(left) == (RAW.split(left) == RAW_1.split(left))
    assert RAW_1.may_grow(left) == (len(left) in RAW_1.inner_offsets(f"{left}a"))
    if len(left) in RAW.inner_offsets(left + right):
        assert continues_run(right)


def test_which_words_may_grow():
    assert all(map(RAW.may_grow, ["Haus", "E-", "Bau\u00ad", "می\u200c", "ท", "ที"]))
    assert not any(map(RAW.may_grow, ["", "Haus ", "Haus.", "-", "中", "ท ", "\u200f"]))


def test_a_source_without_spaces_counts_by_the_letter_but_for_stored_runs():
    assert [rule.source_words("ที่นี่มี 2 ปี") for rule in (RAW, RAW_1, TOKENIZED)] == [5, 3, 3]
