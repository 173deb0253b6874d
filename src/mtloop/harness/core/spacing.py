"""Where spaces go when pieces of text are put together. Kept text does not say."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

import regex

from mtloop.harness.core.words import HAN_OR_KANA, RAW, THAI_AND_ALIKE, WordRule

_CLOSING = ".,;:!?)]}…”’/"
_OPENING = "([{„‚¿¡/$£#"
_QUOTES = '"“'
_unspaced_script = regex.compile(rf"{HAN_OR_KANA}|{THAI_AND_ALIKE}|[\u3001-\u303f\uff00-\uffef]")


def closes(text: str) -> bool:
    """Whether `text` starts with punctuation that leans on what comes before it."""
    return bool(text) and text[0] in _CLOSING


def join(left: str, right: str) -> str:
    """The two, with a space between them unless punctuation or the script says otherwise."""
    if not left or not right or left[-1].isspace() or right[0].isspace():
        return left + right
    inside_quotes = sum(left.count(mark) for mark in '"“”„') % 2 == 1
    glued = (
        closes(right)
        or left[-1] in _OPENING
        or (inside_quotes and (right[0] in _QUOTES or left[-1] in _QUOTES))
        or (left[-1].isdigit() and right[0] == "%")
        or (left[-1] in ".," and left[-2:-1].isdigit() and right[0].isdigit())
        or _unspaced_script.match(left[-1])
        or _unspaced_script.match(right[0])
    )
    return left + right if glued else f"{left} {right}"


def separate(text: str, offsets: Iterable[int], words: WordRule = RAW) -> str:
    """`text` with a space at each of `offsets` that would otherwise lie inside a word."""
    wanted = set(offsets)
    while inside := words.inner_offsets(text) & wanted:  # a mark that is cut from its letter may join the next word
        cuts = sorted(inside)
        text = " ".join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))
        wanted = {offset + bisect_left(cuts, offset) for offset in wanted}
    return text
