"""The XML under TMX, XLIFF and WMT's sets: read as a stream of small elements, freed of inline tags, and written.

Nothing that a file points to is ever loaded.
"""

import html
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import opened

Element = Any  # lxml has no types

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
MAX_DEPTH = 100
MAX_UNIT_BYTES = 5_000_000
MAX_OTHER_BYTES = 200_000_000  # Trados embeds the whole original document as one text
_MAX_PROLOG_BYTES = 1_000_000
_CHUNK_BYTES = 32_768

# Lone surrogates are in no text, so they can stand for what was taken out.
LEFT_OUT, _BREAK = "\udc00", "\udc01"

NATIVE_CODES = {"bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec"}
ENCLOSING_CODES = {"g", "pc", "hi"}
_DELETED = {"x-sdl-deleted", "x-sdl-feedback-deleted"}  # tracked changes in Trados
_MEMOQ_CHANGE = "{MQXliff}tctype"
# memoQ wraps a special character, or what the original had in a tag's place, in a code of its own.
_MEMOQ_CODE = re.compile(r'<mq:(ch|rxt)\b[^<>]*?\sval="([^"]*)"[^<>]*>')
_BREAK_TYPES = {"lb", "pb", "xlf:lb", "xlf:pb", "x-br", "x-lb", "x-tab"}
_BREAK_CODE = re.compile(
    r"(\s|\\(tab|line|par)\b|\\[nrt]|</?(\w+:)?(br|cr|tab|line-break|p|div|li|t[dhr]|h[1-6])(?![\w-])[^<>]*>)++",
    re.IGNORECASE,
)
_CONTROL_CHARACTER = re.compile(r"invalid (?:xml)?Char value (\d+)")  # in libxml2's messages
_GAP = re.compile(f"(?<! )( *+)([{LEFT_OUT}{_BREAK}][{LEFT_OUT}{_BREAK} ]*+)")

FORBIDDEN = re.compile(r"([\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff])")  # in XML 1.0, even if escaped


def name_of(element: Element) -> str:
    """Without its namespace, which tools get wrong or leave out."""
    return _local(element.tag) if isinstance(element.tag, str) else ""


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if name_of(child) == name]


def child(element: Element, name: str) -> Element | None:
    return next((child for child in element if name_of(child) == name), None)


def root_of(path: Path) -> str:
    with opened(path) as file:
        return root_in(file, path)


def root_in(file: IO[bytes], path: Path) -> str:
    """The root's name. Small steps stop the parser before any entity is used."""
    parser = _parser(huge=False)
    for _ in range(0, _MAX_PROLOG_BYTES, 64):
        for _, root in _events(parser, file.read(64), path):
            declarations = root.getroottree().docinfo.internalDTD
            for entity in declarations.iterentities() if declarations is not None else ():
                raise InputError(
                    f"{path} declares the entity {entity.name:.40}, and entities could read other files or fill "
                    "the memory: write their text out, and remove the declarations."
                )
            return name_of(root)
    raise InputError(f"{path} has no element in its first {_MAX_PROLOG_BYTES:,} bytes: remove what stands there.")


def elements(path: Path, units: Collection[str]) -> Iterator[tuple[str, Element]]:
    """Each element outside the units as it opens, with attributes only, and each unit whole. Their ancestors stay."""
    root_of(path)
    parser, depth, unit_depth, held = _parser(huge=True), 0, 0, 0
    begun: Counter[str] = Counter()

    def inside() -> str:
        return f" in unit {begun[name]}" if unit_depth else ""

    with opened(path) as file:
        while True:
            chunk = file.read(_CHUNK_BYTES)
            for event, element in _events(parser, chunk, path, inside):
                if event == "start":
                    if (depth := depth + 1) > MAX_DEPTH:
                        raise _over(f"elements nested over {MAX_DEPTH} deep", element, path)
                    if not unit_depth:
                        held = 0
                        if (name := name_of(element)) in units:
                            unit_depth = depth
                            begun[name] += 1
                        else:
                            yield name, element
                    continue
                if depth == unit_depth:
                    yield name_of(element), element
                    unit_depth = 0
                if not unit_depth:
                    _forget(element)
                depth -= 1
            if not chunk:
                return
            if (held := held + len(chunk)) > (most := MAX_UNIT_BYTES if unit_depth else MAX_OTHER_BYTES):
                raise _over(f"an element of over {most:,} bytes", element, path)


def whole_tree(path: Path) -> tuple[Any, bytes]:
    """With its comments and all else, so that it can be written again. Beside it, how the file begins."""
    root_of(path)
    with opened(path) as file:
        content = file.read(MAX_OTHER_BYTES + 1)
    if len(content) > MAX_OTHER_BYTES:
        raise InputError(f"{path} is over {MAX_OTHER_BYTES:,} bytes, too large to write into: split it.")
    deque(elements(path, ()), maxlen=0)  # refuses all but harmless faults, which the parser below then passes over
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, huge_tree=True, recover=True)
    return etree.fromstring(content, parser).getroottree(), content[:4]


def _parser(huge: bool) -> Any:
    """collect_ids=False must stay out: with it, libxml2 loads DTDs in spite of load_dtd."""
    return etree.XMLPullParser(
        events=("start", "end"),
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=huge,
    )


def _events(parser: Any, chunk: bytes, path: Path, inside: Callable[[], str] = str) -> Iterator[tuple[str, Element]]:
    """What was parsed before a fault comes first, as it may show a plainer cause."""
    try:
        parser.feed(chunk) if chunk else parser.close()
        # lxml stops at an undefined entity without raising.
        faults = [f"{one.message}, line {one.line}" for one in parser.feed_error_log.filter_from_fatals()]
    except etree.XMLSyntaxError as error:
        # A namespace's name that is no URI harms nothing. lxml raises for it only once all is parsed.
        logged = parser.feed_error_log.filter_from_errors()
        others = [one for one in logged if one.type != etree.ErrorTypes.WAR_NS_URI]
        harmless_first = len(logged) > len(others)
        faults = [f"{one.message}, line {one.line}" for one in others] if harmless_first else [error.msg]
    yield from parser.read_events()
    if faults and (control := _CONTROL_CHARACTER.search(faults[0])):
        number, line = int(control[1]), faults[0].partition("line ")[2].partition(",")[0]
        raise InputError(
            f"{path} has the control character U+{number:04X}{inside()}, on line {line}, and XML forbids it: "
            f"remove it everywhere, also where it is written &#x{number:X}; or &#{number};."
        )
    if faults:
        cause = " ".join(faults[0].split())[:200]
        raise InputError(f"{path} is not well-formed XML ({cause}): mend that place, or export it again.")


def _forget(element: Element) -> None:
    element.clear(keep_tail=True)
    while element.getprevious() is not None:
        del element.getparent()[0]


def _over(what: str, element: Element, path: Path) -> InputError:
    return InputError(f"{path} has {what} near line {element.sourceline}: export it again, in sentences.")


@lru_cache(maxsize=256)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def text_of(element: Element, path: Path, codes: Mapping[str, str] | None = None) -> str:
    """`codes` are the native codes that an XLIFF 2 unit or a Trados file keeps apart, by their ids."""
    if not len(element):
        return str(element.text or "").strip()
    return joined(_pieces(element, path, codes or {}))


def joined(pieces: Iterable[str]) -> str:
    """A code that stood for a line break or a tab still parts two words, and no code leaves two spaces."""

    def gap(found: re.Match[str]) -> str:
        beside = found.string[max(0, found.start() - 1) : found.start()] + found.string[found.end() : found.end() + 1]
        return " " if " " in found[0] or (_BREAK in found[0] and beside == beside.strip()) else ""

    return _GAP.sub(gap, "".join(pieces)).strip()


def stand_in(code: str) -> str:
    if wrapped := _MEMOQ_CODE.fullmatch(code):
        code = html.unescape(wrapped[2])
        if wrapped[1] == "ch" and (code == "\xa0" or not is_break(code)) and len(code) == 1:
            return code
    return _BREAK if is_break(code) else LEFT_OUT


def is_break(code: str) -> bool:
    return bool(_BREAK_CODE.fullmatch(code))


def count_codes(element: Element | None) -> int:
    """How many inline codes `text_of` leaves out."""
    if element is None or not len(element):
        return 0
    return sum(name_of(inner) in NATIVE_CODES or name_of(inner) in ENCLOSING_CODES for inner in element.iter())


def _pieces(element: Element, path: Path, codes: Mapping[str, str]) -> Iterator[str]:
    yield element.text or ""
    for inner in element:
        name = name_of(inner)
        if not name:
            raise undefined_entity(inner, element, path)
        if name in NATIVE_CODES:
            kept_apart = codes.get(inner.get("id" if name == "x" else "dataRef"))
            code = inner.text or kept_apart or inner.get("equiv-text") or inner.get("equiv", "")
            typed = _BREAK_TYPES.intersection(map(inner.get, ("ctype", "type", "subType")))
            yield _BREAK if typed else stand_in(code)
        elif name == "cp":
            yield character_of(inner, path)
        elif is_deleted(inner):
            yield LEFT_OUT
        else:
            yield from _pieces(inner, path, codes)
        yield inner.tail or ""


def undefined_entity(entity: Element, parent: Element, path: Path) -> InputError:
    return InputError(f"{path} uses the undefined {entity.text:.40} near line {parent.sourceline}: write its text.")


def is_deleted(element: Element) -> bool:
    return element.get("mtype") in _DELETED or element.get(_MEMOQ_CHANGE) == "del"


def character_of(element: Element, path: Path) -> str:
    digits = element.get("hex", "")
    number = int(digits, 16) if re.fullmatch(r"[0-9a-fA-F]{1,8}", digits) else -1
    if not 0 <= number <= sys.maxunicode or 0xD800 <= number <= 0xDFFF:
        raise InputError(f"{path} has a <cp> that is no character near line {element.sourceline}: mend its hex.")
    return chr(number)


def add_child(
    parent: Element, tag: str, attributes: Mapping[str, str] | None = None, text: str | None = None
) -> Element:
    """In the parent's namespace. A character that XML forbids is written as its number."""
    child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)
    if text is not None:
        child.text = FORBIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)
    return child


def serialized(root: Element) -> str:
    """To be saved as UTF-8."""
    return str(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True), "utf-8")
