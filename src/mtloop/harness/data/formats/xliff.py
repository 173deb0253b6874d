"""XLIFF 1.2, with what Trados and Phrase add to it, and XLIFF 2.

A segment is a sentence where the file marks sentences, and else a unit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from lxml import etree

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import DataFile, Languages, Placed, Record, Translation
from mtloop.harness.data.formats.markup import (
    FORBIDDEN,
    XML_LANG,
    XML_SPACE,
    Element,
    add_child,
    child,
    children,
    elements,
    joined,
    serialized,
    stand_in,
    text_of,
)
from mtloop.harness.data.language_tags import language_of

_TRADOS = "http://sdl.com/FileTypes/SdlXliff/1.0"
_PHRASE = "http://www.memsource.com/mxlf/2.0"
_DIALECTS = {_TRADOS: " from Trados", _PHRASE: " from Phrase"}

_MACHINE = re.compile(r"(x-|leveraged-)?(n?mt|machine|automated-translation|adaptive-machine)(?![a-z])", re.IGNORECASE)
_ACCEPTED = {"translated", "signed-off", "final", "Translated", "ApprovedTranslation", "ApprovedSignOff"}
_REJECTED = {"RejectedTranslation", "RejectedSignOff"}
# Phrase writes its tags into the text: {1}, {2>…<2}, {b>…<b}, and {j} where segments were joined.
_PHRASE_TAG = re.compile(r"\{([1-9]\d*|j)\}|\{(?:\d+|[biu_^]{1,4})>|<(?:\d+|[biu_^]{1,4})\}")
_PRESERVE = {XML_SPACE: "preserve"}


def read(file: DataFile) -> Placed:
    stated: Languages = None, None
    document, number = None, 0
    for name, element in elements(file.path, ("trans-unit", "unit")):
        if name == "xliff":
            dialect = next((_DIALECTS[one] for one in element.nsmap.values() if one in _DIALECTS), "")
            file.account.format = f"XLIFF {element.get('version', ''):.5}".strip() + dialect
            stated = language_of(element.get("srcLang")), language_of(element.get("trgLang"))
        elif name == "file":
            document = (element.get("original") or element.get("id", "")).strip() or None
            if "source-language" in element.attrib:
                stated = language_of(element.get("source-language")), language_of(element.get("target-language"))
        elif name in ("trans-unit", "unit"):
            place = f"unit {(number := number + 1)} (id {element.get('id', 'missing'):.40})"
            if not _to_translate(element):
                file.account.skip('marked translate="no"', place)
            elif file.admits(_languages(element, stated, file, place), place):
                for record in _segments_v2(element, file) if name == "unit" else _segments_v1(element, file, place):
                    if record.source:
                        yield place, replace(record, document=document)
                    else:
                        file.account.skip("without source text", place)


def write_v1(translations: Sequence[Translation], pair: Pair) -> str:
    root = _root("1.2")
    languages = {"source-language": pair.source, "target-language": pair.target}
    for file, members in groupby(translations, lambda one: one.file):
        body = add_child(add_child(root, "file", {"original": file, "datatype": "plaintext"} | languages), "body")
        for one in members:
            unit = add_child(body, "trans-unit", {"id": one.id} | _PRESERVE)
            add_child(unit, "source", text=one.source)
            add_child(unit, "target", {"state": "translated"}, one.target)
            for name, value in one.properties.items():
                add_child(unit, "note", {"from": name}, value)
    return serialized(root)


def write_v2(translations: Sequence[Translation], pair: Pair) -> str:
    root = _root("2.0", srcLang=pair.source, trgLang=pair.target)
    for file, members in groupby(translations, lambda one: one.file):
        body = add_child(root, "file", {"id": file, "original": file})
        for one in members:
            unit = add_child(body, "unit", {"id": one.id})
            notes = add_child(unit, "notes")
            for name, value in one.properties.items():
                add_child(notes, "note", {"category": name}, value)
            segment = add_child(unit, "segment", {"state": "translated"})
            _add_with_code_points(segment, "source", one.source)
            _add_with_code_points(segment, "target", one.target)
    return serialized(root)


def _to_translate(element: Element) -> bool:
    """The nearest element that says decides."""
    while element is not None and element.get("translate") is None:
        element = element.getparent()
    return element is None or element.get("translate").strip().lower() != "no"


def _languages(unit: Element, stated: Languages, file: DataFile, place: str) -> Languages:
    """A text's own tag counts before the file's."""
    holder = unit if (segment := child(unit, "segment")) is None else segment
    sides = child(holder, "source"), child(holder, "target")
    source, target = (None if side is None else language_of(side.get(XML_LANG)) for side in sides)
    if source and target and not {source, target} & set(stated) and all(stated):
        # The file contradicts itself, and no text can be taken for the other side's, so --pair settles it.
        file.doubt(f"units tagged as other languages than their file's {stated[0]:.9}-{stated[1]:.9}", place)
        if file.fits(stated):
            return stated
    return source or stated[0], target or stated[1]


def _segments_v1(unit: Element, file: DataFile, place: str) -> Iterator[Record]:
    target = child(unit, "target")
    sources, targets = _marked(child(unit, "seg-source")), _marked(target)
    if not sources or (not targets and _text(target, unit, file)):
        sources, targets = {None: [child(unit, "source")]}, {None: [target]}
    trados = {one.get("id", "").replace(" ", "_x0020_"): one for one in unit.iter(f"{{{_TRADOS}}}seg")}
    for mark, parts in sources.items():
        source, text = (
            " ".join(filter(None, (_text(part, unit, file) for part in side)))
            for side in (parts, targets.get(mark, []))
        )
        origin, state = _standing(unit, target, trados.get(mark))
        draft = _alt_trans(unit, mark, source, len(sources) == 1, file)
        if text and _MACHINE.match(origin) and state not in _ACCEPTED:
            file.note("Machine translations that nobody has confirmed are drafts, and not references.")
            draft, text = draft or text, ""
        elif text == source and state in ("new", "needs-translation"):
            text = ""
        elif text and state in _REJECTED:
            file.doubt("references that a reviewer rejected", place)
        yield Record(source, text or None, draft)
    if any(_text(part, unit, file) for mark in targets if mark not in sources for part in targets[mark]):
        file.doubt("translated segments that match no source segment and are left out", place)


def _marked(side: Element | None) -> dict[str | None, list[Element]]:
    marked: dict[str | None, list[Element]] = {}
    for mark in () if side is None else side.iter("{*}mrk"):
        if mark.get("mtype") == "seg":
            marked.setdefault(mark.get("mid", f"#{len(marked)}"), []).append(mark)
    return marked


def _text(side: Element | None, unit: Element, file: DataFile) -> str:
    text = "" if side is None else text_of(side, file.path)
    if "}" not in text or _PHRASE not in unit.nsmap.values():
        return text
    codes = {mark.get("id"): mark.findtext(f"{{{_PHRASE}}}content", "") for mark in unit.iter(f"{{{_PHRASE}}}mark")}
    codes |= {"j": " ", None: ""}
    return joined([_PHRASE_TAG.sub(lambda found: stand_in(codes.get(found[1], "")), text)])


def _standing(unit: Element, target: Element | None, trados: Element | None) -> tuple[str, str]:
    """Where the target came from, and how far it has got."""
    if trados is not None:
        return trados.get("origin", ""), trados.get("conf", "")
    if (origin := unit.get(f"{{{_PHRASE}}}trans-origin")) is not None:
        return origin, "" if unit.get(f"{{{_PHRASE}}}confirmed", "0") in ("0", "false") else "translated"
    if target is None:
        return "", ""
    return target.get("state-qualifier", ""), "final" if unit.get("approved") == "yes" else target.get("state", "")


def _alt_trans(unit: Element, mark: str | None, source: str, alone: bool, file: DataFile) -> str | None:
    """The first <alt-trans> that a machine made for this very source. Memory matches are no drafts."""
    for other in children(unit, "alt-trans"):
        if (target := child(other, "target")) is None or not (alone or other.get("mid") == mark):
            continue
        signs = other.get("origin", ""), other.get("extype", ""), target.get("state-qualifier", "")
        if (
            any(map(_MACHINE.match, signs))
            and _text(child(other, "source"), unit, file) in ("", source)
            and language_of(target.get(XML_LANG) or other.get(XML_LANG)) in (None, file.wanted[1])
            and (text := _text(target, unit, file))
        ):
            file.note("The drafts are the machine translations in <alt-trans>.")
            return text
    return None


def _segments_v2(unit: Element, file: DataFile) -> Iterator[Record]:
    """A target's `order` says where it stands in the document; it still translates the source beside it."""
    proposals = _matches(unit, file)
    codes = _codes(unit)
    for segment in children(unit, "segment"):
        source, target = _sides(segment, codes, file)
        if target == source and segment.get("state") == "initial":
            target = ""
        offered = proposals.get(source, {})
        own = (offered[one.get("id")] for one in segment.iter("{*}*") if one.get("id") in offered)
        if draft := next(own, None) or next(iter(offered.values()), None):
            file.note('The drafts are the matches of type="mt".')
        yield Record(source, target or None, draft)


def _matches(unit: Element, file: DataFile) -> dict[str, dict[str, str]]:
    """Machine translations by their source, and then by the id that they refer to."""
    proposals: dict[str, dict[str, str]] = {}
    for match in (match for matches in children(unit, "matches") for match in children(matches, "match")):
        source, target = _sides(match, _codes(match), file)
        if match.get("type") == "mt" and target:
            proposals.setdefault(source, {}).setdefault(match.get("ref", "").lstrip("#").rpartition("/")[2], target)
    return proposals


def _codes(holder: Element) -> dict[str, str]:
    return {data.get("id", ""): data.text or "" for kept in children(holder, "originalData") for data in kept}


def _sides(holder: Element, codes: dict[str, str], file: DataFile) -> list[str]:
    sides = child(holder, "source"), child(holder, "target")
    return ["" if side is None else text_of(side, file.path, codes) for side in sides]


def _root(number: str, **attributes: str) -> Element:
    namespace = f"urn:oasis:names:tc:xliff:document:{number}"
    return etree.Element(etree.QName(namespace, "xliff"), version=number, nsmap={None: namespace}, **attributes)


def _add_with_code_points(segment: Element, tag: str, text: str) -> None:
    """XLIFF 2.0 has an element for what XML forbids."""
    first, *rest = FORBIDDEN.split(text)
    side = add_child(segment, tag, _PRESERVE, first)
    for character, after in zip(rest[::2], rest[1::2], strict=True):
        add_child(side, "cp", {"hex": f"{ord(character):04X}"}).tail = after
