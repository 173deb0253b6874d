"""The text of a segment with inline tags, in TMX and every XLIFF."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.markup.stream import Element, name_of

# Lone surrogates are in no text, so they can stand for what was taken out.
CODE, BREAK = "\udc00", "\udc01"

_NATIVE_CODES = {"bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec"}
_DELETED = {"x-sdl-deleted", "x-sdl-feedback-deleted"}  # tracked changes in Trados
_BREAK_TYPES = {"lb", "pb", "xlf:lb", "xlf:pb", "x-br", "x-lb", "x-tab"}
_BREAK_CODE = re.compile(r"(\s|\\[nrt]|\\(tab|line|par)\b|<(w:)?(br|tab)\b[^<>]*>)++", re.IGNORECASE)
_GAP = re.compile(f"(?<! )( *+)([{CODE}{BREAK}][{CODE}{BREAK} ]*+)")


def text_of(element: Element, path: Path, codes: Mapping[str, str] | None = None) -> str:
    """`codes` are the native codes that an XLIFF 2 unit keeps apart, by their ids."""
    if not len(element):
        return str(element.text or "").strip()
    return joined(_pieces(element, path, codes or {}))


def joined(pieces: Iterable[str]) -> str:
    """A code that stood for a line break or a tab still parts two words, and no code leaves two spaces."""

    def gap(found: re.Match[str]) -> str:
        beside = found.string[max(0, found.start() - 1) : found.start()] + found.string[found.end() : found.end() + 1]
        return " " if " " in found[0] or (BREAK in found[0] and beside == beside.strip()) else ""

    return _GAP.sub(gap, "".join(pieces)).strip()


def stand_in(code: str) -> str:
    return BREAK if _BREAK_CODE.fullmatch(code) else CODE


def _pieces(element: Element, path: Path, codes: Mapping[str, str]) -> Iterator[str]:
    yield element.text or ""
    for inner in element:
        name = name_of(inner)
        if not name:
            raise InputError(
                f"{path} uses the undefined {inner.text:.40} near line {element.sourceline}: write its text."
            )
        if name in _NATIVE_CODES:
            code = inner.text or codes.get(inner.get("dataRef")) or inner.get("equiv-text") or inner.get("equiv", "")
            typed = _BREAK_TYPES.intersection(map(inner.get, ("ctype", "type", "subType")))
            yield BREAK if typed else stand_in(code)
        elif name == "cp":
            yield _character(inner, path)
        elif inner.get("mtype") in _DELETED:
            yield CODE
        else:
            yield from _pieces(inner, path, codes)
        yield inner.tail or ""


def _character(element: Element, path: Path) -> str:
    digits = element.get("hex", "")
    number = int(digits, 16) if re.fullmatch(r"[0-9a-fA-F]{1,8}", digits) else -1
    if not 0 <= number <= sys.maxunicode or 0xD800 <= number <= 0xDFFF:
        raise InputError(f"{path} has a <cp> that is no character near line {element.sourceline}: mend its hex.")
    return chr(number)
