"""Placeholders, which stand in a text for its inline codes: `<1>` and `</1>` for a pair, and `<2/>` for one alone."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

Tags = Literal["drop", "keep"]  # what becomes of inline codes

PLACEHOLDER = r"<(?:[1-9][0-9]{0,3}/?|/[1-9][0-9]{0,3})>"
_PRIVATE_USE = 0xF0000

_placeholder = re.compile(f"({PLACEHOLDER})")
_run = re.compile(rf"(?<! ) *+(?:{PLACEHOLDER} *+)++")


def placeholders(text: str) -> tuple[str, ...]:
    return tuple(_placeholder.findall(text))


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _placeholder.finditer(text)]


def split_at_placeholders(text: str) -> list[str]:
    """Text and placeholders by turns, with text first and last."""
    return _placeholder.split(text)


def is_opening(tag: str) -> bool:
    return "/" not in tag


def is_closing(tag: str) -> bool:
    return tag.startswith("</")


def closing_of(tag: str) -> str:
    return f"</{tag[1:]}"


def without_placeholders(text: str) -> str:
    """One that stands alone may be a line break, so it still parts two words. A pair may lie inside a word."""

    def gap(found: re.Match[str]) -> str:
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        return " " if " " in found[0] or ("/>" in found[0] and after.isalnum() and not before.isspace()) else ""

    return _run.sub(gap, text).strip() if "<" in text else text


def as_signs(text: str) -> str:
    """Each placeholder as a character of its own for private use, with spaces round it: one word to any scorer."""

    def sign(found: re.Match[str]) -> str:
        tag = found[0]
        return f" {chr(_PRIVATE_USE + 3 * int(tag.strip('</>')) + is_opening(tag) + 2 * is_closing(tag))} "

    return _placeholder.sub(sign, text)


def are_intact(text: str, source: str) -> bool:
    """Whether `text` has just the placeholders of `source`, with its pairs closed and nested if the source's are."""
    found, wanted = placeholders(text), placeholders(source)
    return sorted(found) == sorted(wanted) and (are_nested(found) or not are_nested(wanted))


def are_nested(tags: Sequence[str]) -> bool:
    awaited: list[str] = []
    for tag in tags:
        if is_opening(tag):
            awaited.append(closing_of(tag))
        elif is_closing(tag) and (not awaited or awaited.pop() != tag):
            return False
    return not awaited


def mended(text: str, source: str) -> str:
    """`text` with intact placeholders: those too many go, pairs are closed in time, and the missing come last."""
    while not are_intact(text, source):  # what is left round a dropped one may look like another
        text = _mended_once(text, placeholders(source))
    return text


def _mended_once(text: str, wanted: Sequence[str]) -> str:
    left, nests = Counter(wanted), are_nested(wanted)
    awaited: list[str] = []
    pieces = []
    for at, piece in enumerate([*split_at_placeholders(text), *(one for tag in wanted for one in (tag, ""))]):
        if at % 2 == 0:
            pieces.append(piece)
        elif nests and is_closing(piece):
            while piece in awaited:
                pieces.append(awaited.pop())
        elif left[piece] > 0:
            left[piece] -= 1
            pieces.append(piece)
            awaited += [closing_of(piece)] * (nests and is_opening(piece))
    return "".join([*pieces, *reversed(awaited)])
