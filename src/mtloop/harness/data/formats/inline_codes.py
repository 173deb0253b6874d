"""Inline codes under `--tags keep`: finding them in XML and in plain text, and numbering them as placeholders."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path
from typing import Literal

from mtloop.harness.core.tags import closing_of, is_opening, placeholders, split_at_placeholders
from mtloop.harness.data.formats.markup import (
    ENCLOSING_CODES,
    LEFT_OUT,
    NATIVE_CODES,
    Element,
    character_of,
    is_deleted,
    joined,
    name_of,
    undefined_entity,
)

Role = Literal["opens", "closes", "alone"]

# Phrase writes its tags into the text: {1}, {2>…<2}, {b>…<b}, and {j} where segments were joined.
PHRASE_TAG = re.compile(r"\{([1-9]\d*|j)\}|\{(?:\d+|[biu_^]{1,4})>|<(?:\d+|[biu_^]{1,4})\}")

_ENDS = {"ept": "bpt", "ex": "bx", "ec": "sc"}  # each with its start
_MARKED = {"term", "protected"}  # other markers, such as comments, are no part of a translation
_TEXT_TAG = re.compile(
    r"<(?P<end>/)?(?P<name>[A-Za-z][\w:.-]{0,40}+)"
    r"""(?P<attributes>(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>/]++))*+)\s*+(?P<empty>/)?>"""
)
_ATTRIBUTE = re.compile(r"""([\w:.-]++)\s*+=\s*+["']?+([^"'\s]*+)""")
# Without a partner or an attribute, any other name is taken for text, as in "Press <Enter>".
_KNOWN_NAMES = {"a", "b", "i", "u", "p", "br", "hr", "wbr", "em", "strong", "span", "sub", "sup", "li", "code"}


@dataclass(frozen=True, eq=False)
class Code:
    """One inline code, or one end of a pair."""

    role: Role
    name: str  # the same for both ends of a pair
    id: str | None = None  # the same in a source and its translation, if the tool is careful
    native: str = ""  # what it stands for, as far as the code itself says
    link: str | None = None  # the same for both ends of a pair
    element: Element | None = None  # None if it is written in the text, as `native`


Piece = str | Code


class Numbering:
    """The placeholders of one segment. They are numbered as the source has them, and its other texts follow that."""

    def __init__(self, source: Sequence[Piece]) -> None:
        self._known: list[tuple[Code, str]] = []  # each code with its placeholder
        self._taken: set[str] = set()
        self.source = ""
        self.source = self.text(source)

    def __bool__(self) -> bool:
        return bool(self._known)

    def text(self, pieces: Sequence[Piece]) -> str:
        tags = self.tags(pieces)
        return joined(one if isinstance(one, str) else tags[one] for one in pieces)

    def read(self, text: str) -> str:
        """For plain text. What the source has as mere text is text here too."""
        if "<" not in text:
            return text
        pieces = pieces_of_text(text)
        return self.text(
            [one if isinstance(one, str) or one.native not in self.source else one.native for one in pieces]
        )

    def tags(self, pieces: Sequence[Piece]) -> dict[Code, str]:
        """The placeholder of each code. One that is new to the segment gets the next number."""
        self._taken |= {tag.strip("</>") for one in pieces if isinstance(one, str) for tag in placeholders(one)}
        codes = [one for one in pieces if isinstance(one, Code)]
        ends = _pairs(codes)
        tags = self._recognized([one for one in codes if one.role != "closes"], set())
        tags |= {end: closing_of(tags[start]) for start, end in ends.items() if is_opening(tags.get(start, "/"))}
        tags |= self._recognized([one for one in codes if one.role == "closes" and one not in tags], set(tags.values()))
        free = (number for number in count(1) if str(number) not in self._taken)
        for code in codes:
            if code not in tags:
                number = next(free)
                new = {code: f"<{number}>", ends[code]: f"</{number}>"} if code in ends else {code: f"<{number}/>"}
                tags |= new
                self._taken.add(str(number))
                self._known += [(replace(one, element=None), tag) for one, tag in new.items()]
        return tags

    def _recognized(self, codes: list[Code], used: set[str]) -> dict[Code, str]:
        """Tools renumber ids, translate what is in a code, or give no ids, so ever weaker likenesses are tried."""
        found: dict[Code, str] = {}
        for likeness in _LIKENESSES if codes and self._known else ():
            alike: dict[Hashable, deque[str]] = defaultdict(deque)
            for known, tag in self._known:
                if tag not in used:
                    alike[known.role, likeness(known)].append(tag)
            for code in codes:
                if code not in found and (key := likeness(code)) and (queue := alike.get((code.role, key))):
                    found[code] = queue.popleft()
            used = used | set(found.values())
        return found


_LIKENESSES: tuple[Callable[[Code], Hashable], ...] = (
    lambda code: (code.name, code.id, code.native),
    lambda code: code.native,
    lambda code: code.id,
    lambda code: code.name if code.id is None or code.name == "mrk" else None,
)


def _pairs(codes: Iterable[Code]) -> dict[Code, Code]:
    """The end of each start that has one. Of two pairs that cross, the ends of the later count as codes alone."""
    ends: dict[Code, Code] = {}
    waiting: list[Code] = []
    depths: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for code in codes:
        if code.role == "opens":
            depths[code.name, code.link].append(len(waiting))
            waiting.append(code)
        elif code.role == "closes" and (found := depths[code.name, code.link]):
            depth = found[-1]
            ends[waiting[depth]] = code
            while len(waiting) > depth:
                start = waiting.pop()
                depths[start.name, start.link].pop()
    return ends


def pieces_of_xml(element: Element, path: Path, from_phrase: bool = False) -> list[Piece]:
    """Text that looks like a placeholder becomes a code, and so comes back as it was."""
    pieces: list[Piece] = []
    for is_text, run in groupby(_walk(element, path), lambda one: isinstance(one, str)):
        if not is_text:
            pieces += run
            continue
        for at, text in enumerate(split_at_placeholders("".join(map(str, run)))):
            pieces += (
                [Code("alone", "text", native=text)] if at % 2 else _phrase_pieces(text) if from_phrase else [text]
            )
    return pieces


def _walk(element: Element, path: Path, around: str = "") -> Iterator[Piece]:
    """`around` names the enclosing code. No pair may reach out of it, or it could not be written as an element."""
    yield element.text or ""
    for at, inner in enumerate(element):
        name = name_of(inner)
        if not name:
            if inner.tag.__name__ == "Entity":
                raise undefined_entity(inner, element, path)
        elif name in NATIVE_CODES:
            yield _code(name, inner.attrib, inner.text or "", around, inner)
        elif name == "cp":
            yield character_of(inner, path)
        elif is_deleted(inner):
            yield LEFT_OUT
        elif name in ENCLOSING_CODES or (name == "mrk" and _is_marked(inner)):
            start = Code("opens", name, inner.get("x") or inner.get("id"), "", f"{around}/{at}", inner)
            yield start
            yield from _walk(inner, path, f"{around}/{at}")
            yield replace(start, role="closes")
        else:
            yield from _walk(inner, path, around)
        yield inner.tail or ""


def _is_marked(marker: Element) -> bool:
    return marker.get("mtype", marker.get("type")) in _MARKED or marker.get("translate") == "no"


def _code(name: str, attributes: dict[str, str], native: str, around: str, element: Element | None) -> Code:
    """TMX ties a code to its translation by x, and the two ends by i. XLIFF has id, and rid or startRef."""
    role: Role = "opens" if name in _ENDS.values() else "closes" if name in _ENDS else "alone"
    link = next(filter(None, map(attributes.get, ("i", "rid", "startRef", "id"))), "")
    known_as = next(filter(None, map(attributes.get, ("x", "startRef", "id"))), None)
    return Code(role, _ENDS.get(name, name), known_as, native, f"{around}:{link}", element)


def _phrase_pieces(text: str) -> Iterator[Piece]:
    done = 0
    for found in PHRASE_TAG.finditer(text):
        tag, name = found[0], found[0].strip("{}<>")
        yield text[done : found.start()]
        yield Code("opens" if tag[-1] == ">" else "closes" if tag[0] == "<" else "alone", name, name, tag)
        done = found.end()
    yield text[done:]


def pieces_of_text(text: str) -> list[Piece]:
    """Tags of XML and HTML are codes. A placeholder is left as it is, so a text can be read twice."""
    pieces: list[Piece] = []
    tags = list(_TEXT_TAG.finditer(text))
    closed = {tag["name"].lower() for tag in tags if tag["end"]}
    done = 0
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        name, attributes = tag["name"].lower(), dict(_ATTRIBUTE.findall(tag["attributes"]))
        known = name in closed or name in _KNOWN_NAMES or name in NATIVE_CODES or name in ENCLOSING_CODES
        if tag.start() < done or not (known or attributes or tag["empty"]):
            continue
        pieces.append(text[done : tag.start()])
        done = tag.end()
        if name in NATIVE_CODES and not tag["end"]:
            if not tag["empty"] and following and following["end"] and following["name"].lower() == name:
                done = following.end()  # what it holds is no text
            pieces.append(_code(name, attributes, text[tag.start() : done], "", None))
        else:
            role: Role = "closes" if tag["end"] else "alone" if tag["empty"] else "opens"
            pieces.append(Code(role, name, attributes.get("id"), tag[0]))
    return [*pieces, text[done:]]
