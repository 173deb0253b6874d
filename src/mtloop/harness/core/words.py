"""What counts as a word. Costs, alignments and template matches all rest on this."""

from dataclasses import dataclass
from random import Random

import regex

# The prolonged sound marks belong to no script, but are only written among kana.
HAN_OR_KANA = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ]"
_RUN_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{HAN_OR_KANA}]"
# Python's str.split() also splits at the four information separators.
_NOT_SPACE = r"[^\s\x1c-\x1f]"
_JOINERS = "-‐‑'’"

_han_or_kana = regex.compile(HAN_OR_KANA)
_run_character = regex.compile(_RUN_CHARACTER, regex.V1)


@dataclass(frozen=True)
class WordRule:
    """A way to find words in text. A run stores `name`, so a changed rule needs a new name."""

    name: str
    pattern: "regex.Pattern[str]"

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self.pattern.finditer(text)]

    def split(self, text: str) -> list[str]:
        return list(self.pattern.findall(text))

    def inner_offsets(self, text: str) -> set[int]:
        """The offsets that are not word boundaries."""
        return {offset for start, end in self.spans(text) for offset in range(start + 1, end)}


RAW = WordRule("raw-1", regex.compile(rf"{_RUN_CHARACTER}+(?:[{_JOINERS}]{_RUN_CHARACTER}+)*|{_NOT_SPACE}", regex.V1))
TOKENIZED = WordRule("spaces-1", regex.compile(rf"{_NOT_SPACE}+"))
WORD_RULES = {rule.name: rule for rule in (RAW, TOKENIZED)}


def word_rule(tokenized: bool) -> WordRule:
    return TOKENIZED if tokenized else RAW


def forms_runs(character: str) -> bool:
    """Whether two such characters side by side belong to one word."""
    return bool(_run_character.match(character))


def is_han_or_kana(character: str) -> bool:
    return bool(_han_or_kana.match(character))


def ends_in_run(text: str) -> bool:
    """Whether a letter written against `text` would become part of its last word."""
    stem = text[:-1] if text[-1:] in _JOINERS else text
    return bool(stem) and forms_runs(stem[-1])


def continues_run(text: str) -> bool:
    """Whether `text`, written against a letter, might become part of that word."""
    return bool(text) and (forms_runs(text[0]) or text[0] in _JOINERS)


def source_words(source: str) -> int:
    """As translators count: what stands between spaces, punctuation aside, and each Han or kana character."""
    return max(1, sum(any(map(str.isalnum, word)) for word in _han_or_kana.sub(r" \g<0> ", source).split()))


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
