"""Repairs a fuzzy match: where it copied a number or a name from its source, the new source's takes its place."""

from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Indel

from mtloop.harness.core.protocol import Unit

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+|\S")
_DIGITS = regex.compile(r"\d+")
# As in 24V, USB or readFile. A word that merely starts with a capital may need translating.
_LITERAL = regex.compile(r"\d|\p{L}\p{Lu}|^\p{Lu}$")

Span = tuple[int, int]


def patched(unit: Unit, source: str) -> Unit:
    """`unit` with the changes made on both sides, so that its source shows how like `source` it has become."""
    ours, theirs = _spans(_WORD, unit.source), _spans(_WORD, source)
    old, new = _texts(unit.source, ours), _texts(source, theirs)
    repair = _Repair(unit)
    for removed, added in _differences(old, new):
        stretch, text = _joined(ours[removed]), source[slice(*_joined(theirs[added]))]
        if all(_LITERAL.search(word) or not word.isalpha() for word in new[added]) and repair.replace(stretch, text):
            continue
        if len(old[removed]) == len(new[added]):
            for span, word in zip(ours[removed], new[added], strict=True):
                if _LITERAL.search(word) and not repair.replace(span, word):
                    repair.replace_digits(span, word)
        else:
            repair.replace_digits(stretch, text)
    return repair.result()


class _Repair:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.in_source: dict[Span, str] = {}
        self.in_target: dict[Span, str] = {}

    def replace(self, span: Span, text: str, edge: str = r"[\p{Latin}\p{N}]") -> bool:
        """Replaces the copy of the source's `span`, if the target has one. No `edge` character may touch a copy."""
        words = _WORD.findall(self.unit.source[slice(*span)])
        ours, theirs = (list(_copies(words, side, edge)) for side in (self.unit.source, self.unit.target))
        free = [one for one in theirs if not any(start < one[1] and one[0] < end for start, end in self.in_target)]
        if not free or len(theirs) < len(ours):  # the 20 of IP20 is no copy of that in 20HP
            return False
        # Of several copies, the third in the source is the third in the target. Failing that, the nearest.
        in_turn = dict(zip(ours, theirs, strict=True)).get(span) if len(ours) == len(theirs) else None
        place = span[0] * len(self.unit.target) / len(self.unit.source)
        copy = in_turn if in_turn in free else min(free, key=lambda one: abs(one[0] - place))
        self.in_source[span] = self.in_target[copy] = text
        return True

    def replace_digits(self, span: Span, text: str) -> None:
        """For numbers that the translator wrote another way, as 2,7 GHz for 2.7GHz."""
        old, new = list(_DIGITS.finditer(self.unit.source, *span)), _DIGITS.findall(text)
        for number, digits in zip(old, new, strict=True) if len(old) == len(new) else ():
            if number[0] != digits:
                self.replace(number.span(), digits, edge=r"\d")

    def result(self) -> Unit:
        return Unit(_rewritten(self.unit.source, self.in_source), _rewritten(self.unit.target, self.in_target))


def _copies(words: Sequence[str], text: str, edge: str) -> Iterator[Span]:
    """Where `words` stand in `text`, however they are spaced."""
    start = -1
    while (start := text.find(words[0], start + 1)) >= 0:
        end = start
        for word in words:
            end += len(text[end : end + 2]) - len(text[end : end + 2].lstrip())
            if not text.startswith(word, end):
                break
            end += len(word)
        else:
            touching = text[start - 1 : start] * words[0].isalnum() + text[end : end + 1] * words[-1].isalnum()
            if not regex.search(edge, touching):
                yield start, end


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The stretches between common words that both have something in."""
    ours = theirs = 0
    for our, their, size in Indel.opcodes(old, new).as_matching_blocks():
        if our > ours and their > theirs:
            yield slice(ours, our), slice(theirs, their)
        ours, theirs = our + size, their + size


def _rewritten(text: str, changes: dict[Span, str]) -> str:
    for (start, end), new in sorted(changes.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _spans(pattern: "regex.Pattern[str]", text: str) -> list[Span]:
    return [found.span() for found in pattern.finditer(text)]


def _texts(text: str, spans: Sequence[Span]) -> list[str]:
    return [text[start:end] for start, end in spans]


def _joined(spans: Sequence[Span]) -> Span:
    return spans[0][0], spans[-1][1]
