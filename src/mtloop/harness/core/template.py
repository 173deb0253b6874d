"""Templates: kept text and blanks, and what it takes for a response to match one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import RAW, WORD_RULES, WordRule


@dataclass(frozen=True)
class Kept:
    """Text that must come back character for character. If `open`, its last word may be continued."""

    text: str
    open: bool = False


@dataclass(frozen=True, init=False)
class Template:
    """Kept parts and blanks (`None`), in order. The empty template asks for a free translation."""

    parts: tuple[Kept | None, ...]
    # The word rule that a match is judged by, unless one is given. It is an older one only in a stored run's requests.
    rule: str = field(default=RAW.name, compare=False, repr=False)

    def __init__(self, parts: Iterable[Kept | str | None] = (), rule: str = RAW.name) -> None:
        tidy: list[Kept | None] = []
        for given in parts:
            part = Kept(given) if isinstance(given, str) else given
            if part is None:
                if not tidy or tidy[-1] is not None:
                    tidy.append(None)
            elif part.text.strip():
                # A word that a space follows is finished.
                tidy.append(Kept(part.text.strip(), part.open and not part.text[-1].isspace()))
        object.__setattr__(self, "parts", tuple(tidy))
        object.__setattr__(self, "rule", rule)

    @classmethod
    def from_wire(cls, wire: object) -> Self:
        if not isinstance(wire, list):
            raise InputError('A template must be a list, such as ["Das Haus", null, "am See."].')
        return cls(_part_from_wire(part) for part in wire)

    def to_wire(self) -> list[Any]:
        return [part and ({"text": part.text, "open": True} if part.open else part.text) for part in self.parts]

    def __iter__(self) -> Iterator[Kept | None]:
        return iter(self.parts)

    def __bool__(self) -> bool:
        return bool(self.parts)

    @property
    def kept(self) -> tuple[Kept, ...]:
        return tuple(part for part in self.parts if part is not None)

    @property
    def blanks(self) -> int:
        return self.parts.count(None)

    @property
    def words(self) -> WordRule:
        return WORD_RULES[self.rule]

    def prefix(self) -> "Template":
        """What a prefix system is sent: the text before the first blank, then a blank."""
        if not self.blanks:
            return self
        first_blank = self.parts.index(None)
        return Template(self.parts[: first_blank + 1] if first_blank else (), self.rule)

    def matches(self, text: str, words: WordRule | None = None) -> bool:
        return self.locate(text, words) is not None

    def locate(self, text: str, words: WordRule | None = None) -> list[tuple[int, int]] | None:
        """The offsets of each kept part in `text`, leftmost, or None if `text` does not match."""
        inner = (words or self.words).inner_offsets(text)
        stretches = [list(group) for blank, group in groupby(self.parts, lambda part: part is None) if not blank]
        found: list[tuple[int, int]] = []
        position = 0
        for index, stretch in enumerate(stretches):
            parts = [part for part in stretch if part is not None]
            first = index == 0 and self.parts[0] is not None
            last = index == len(stretches) - 1 and self.parts[-1] is not None
            for start in [position] if first else _occurrences(text, parts[0].text, position):
                spans, position = _read(text, parts, start, inner)
                if spans and not (last and text[position:].strip()):
                    found += spans
                    break
            else:
                return None
        return found


def _part_from_wire(part: object) -> Kept | str | None:
    if part is None or isinstance(part, str):
        return part
    if isinstance(part, dict) and isinstance(part.get("text"), str) and isinstance(part.get("open", False), bool):
        return Kept(part["text"], part.get("open", False))
    raise InputError('Each part of a template must be text, null for a blank, or {"text": "…", "open": true}.')


def _occurrences(text: str, wanted: str, position: int) -> Iterator[int]:
    while (position := text.find(wanted, position)) >= 0:
        yield position
        position += 1


def _read(text: str, parts: list[Kept], position: int, inner: set[int]) -> tuple[list[tuple[int, int]], int]:
    """The offsets of `parts` if they stand at `position` with only spaces between, and where the last word ends."""
    spans = []
    for part in parts:
        while text[position : position + 1].isspace():
            position += 1
        end = position + len(part.text)
        if position in inner or not text.startswith(part.text, position) or (end in inner and not part.open):
            return [], position
        spans.append((position, end))
        position = end
        while position in inner:
            position += 1
    return spans, position
