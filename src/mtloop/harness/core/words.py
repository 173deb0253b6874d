"""What counts as a word. Costs, alignments and template matches all rest on this."""

from dataclasses import dataclass
from functools import lru_cache
from random import Random

import regex

from mtloop.harness.core.tags import PLACEHOLDER, without_placeholders

MAX_WORDS = 2000  # in a text that is scored: the oracle's alignment takes memory by the square of its length

# The prolonged sound marks belong to no script, but are only written among kana.
HAN_OR_KANA = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ]"
# The other scripts that put no space between words. Most write vowels and tones as marks on a letter.
THAI_AND_ALIKE = (
    r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Ahom}"
    r"\p{Javanese}\p{Balinese}\p{Yi}]"
)
THAI_LETTER = rf"[{THAI_AND_ALIKE}&&[\p{{L}}\p{{M}}]]"  # or mark, of any of those
# The soft hyphen, the word joiners and the marks of direction. They do not show, and are no part of a spelling.
INVISIBLE = r"[\u00ad\u2060\ufeff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"

_UNSPACED = rf"[{HAN_OR_KANA}{THAI_LETTER}]"
# With the zero-width joiner and non-joiner, which Persian and Indic words are spelled with, and half-width voicing.
_MARK = r"[\p{M}\u200c\u200d\uff9e\uff9f]"
_INNER = rf"[{INVISIBLE}\u200c\u200d\u180e]"  # the last is Mongolian's vowel separator
_RUN_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_RUN = rf"{_RUN_CHARACTER}[{_RUN_CHARACTER}{_MARK}]*+"
_RUN_1 = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{HAN_OR_KANA}]+"
# Python's str.split() also splits at the four information separators.
_NOT_SPACE = r"[^\s\x1c-\x1f]"
_LINK = r"[\-‐‑'’]"
_WORD = rf"{_RUN}(?:{_INNER}*+{_LINK}?{_INNER}*+{_RUN})*|{_UNSPACED}{_MARK}*|{_NOT_SPACE}"
# `_WORD` finds the same, but asks a score of properties of each letter. This is over twice as fast.
_LATIN_WORD = r"[0-9A-Za-zÀ-ÖØ-öø-ɏ]++(?![^ ,.])"
_TAIL = 16  # characters: enough to tell how a text's last word ends
_OBJECT = "\ufffc"  # Unicode's stand-in for an object in a text

_placeholder = regex.compile(PLACEHOLDER)
_han_or_kana = regex.compile(HAN_OR_KANA)
_unspaced_letter = regex.compile(rf"{_UNSPACED}{_MARK}*", regex.V1)
_thai_letter = regex.compile(THAI_LETTER, regex.V1)
_run_character = regex.compile(_RUN_CHARACTER, regex.V1)
_continuation = regex.compile(rf"{_RUN_CHARACTER}|{_MARK}|{_INNER}|{_LINK}", regex.V1)
_new_in_raw_2 = regex.compile(rf"[{THAI_LETTER}{_MARK}{_INNER}]", regex.V1)


@dataclass(frozen=True)
class WordRule:
    """A way to find words in text. A run stores `name` and keeps its rule, so a changed rule needs a new name."""

    name: str
    pattern: "regex.Pattern[str]"
    unspaced_letter: "regex.Pattern[str]" = _han_or_kana  # what counts as a source word with no space round it
    tagged: bool = False  # a placeholder is one word, and takes one key

    def spans(self, text: str) -> list[tuple[int, int]]:
        return list(_spans(self.pattern, text))

    def split(self, text: str) -> list[str]:
        return [text[start:end] for start, end in _spans(self.pattern, text)]

    def inner_offsets(self, text: str) -> set[int]:
        """The offsets that are not word boundaries."""
        return {offset for start, end in self.spans(text) for offset in range(start + 1, end)}

    def may_grow(self, text: str) -> bool:
        """Whether the last word of `text` could go on: with a letter or, in Thai and the like, with a mark."""
        words = self.split(f"{text[-_TAIL:]}a")
        return words[-1] != "a" or (bool(text[-1:].strip()) and bool(_thai_letter.match(words[-2])))

    def keys(self, text: str) -> str:
        """`text` with a character for each key that types it."""
        return _placeholder.sub(_OBJECT, text) if self.tagged else text

    def source_words(self, source: str) -> int:
        """As translators count: what stands between spaces, punctuation and tags aside, and each unspaced letter."""
        source = without_placeholders(source) if self.tagged else source
        return max(1, sum(any(map(str.isalnum, word)) for word in _spaced(self.unspaced_letter, source).split()))


RAW = WordRule("raw-2", regex.compile(rf"{_LATIN_WORD}|(?! )(?:{_WORD})", regex.V1), _unspaced_letter)
# Only stored runs have it. It takes a whole phrase of Thai for one word, and splits a word at an invisible character.
RAW_1 = WordRule("raw-1", regex.compile(rf"{_RUN_1}(?:{_LINK}{_RUN_1})*|{_NOT_SPACE}", regex.V1))
TOKENIZED = WordRule("spaces-1", regex.compile(rf"{_NOT_SPACE}+"))
TAGGED = WordRule("tags-1", regex.compile(rf"{PLACEHOLDER}|{RAW.pattern.pattern}", regex.V1), _unspaced_letter, True)
WORD_RULES = {rule.name: rule for rule in (RAW, RAW_1, TOKENIZED, TAGGED)}


def word_rule(tokenized: bool, tags: bool = False) -> WordRule:
    """For a new run."""
    return TAGGED if tags else TOKENIZED if tokenized else RAW


def raw_rules_agree(text: str) -> bool:
    return not _new_in_raw_2.search(text) or RAW.spans(text) == RAW_1.spans(text)


def is_too_long(text: str) -> bool:
    """Whether it has over `MAX_WORDS`, or over twice as many if each punctuation mark counts."""
    if len(text) <= MAX_WORDS:
        return False
    return len(letters_apart(text).split()) > MAX_WORDS or len(RAW.split(text)) > 2 * MAX_WORDS


def letters_apart(text: str) -> str:
    """With spaces round each letter of a script that has none. A letter keeps its marks."""
    return _spaced(_unspaced_letter, text)


def forms_runs(character: str) -> bool:
    """Whether two such characters side by side belong to one word."""
    return bool(_run_character.match(character))


def is_unspaced(character: str) -> bool:
    """Whether it is a letter or mark of a script that puts no space between words."""
    return bool(_unspaced_letter.match(character))


def ends_in_run(text: str) -> bool:
    """Whether a letter written against `text` would become part of its last word."""
    return RAW.split(f"{text[-_TAIL:]}a")[-1] != "a"


def continues_run(text: str) -> bool:
    """Whether `text`, written against a letter, might become part of that word."""
    return bool(_continuation.match(text))


def draw_stretches(words: int, count: int, longest: int, chance: Random) -> list[range]:
    """Up to `count` stretches that do not overlap, of 1 to `longest` words. A later one never moves an earlier one."""
    taken: set[int] = set()
    stretches: list[range] = []
    while len(stretches) < count and len(taken) < words:
        for length in range(chance.randint(1, longest), 0, -1):
            if starts := [at for at in range(words - length + 1) if taken.isdisjoint(range(at, at + length))]:
                start = chance.choice(starts)
                stretches.append(range(start, start + length))
                taken.update(stretches[-1])
                break
    return stretches


@lru_cache(maxsize=8)  # one round asks for the words of its response and its reference several times
def _spans(pattern: "regex.Pattern[str]", text: str) -> list[tuple[int, int]]:
    return [found.span() for found in pattern.finditer(text)]


def _spaced(letter: "regex.Pattern[str]", text: str) -> str:
    return str(letter.sub(r" \g<0> ", text))
