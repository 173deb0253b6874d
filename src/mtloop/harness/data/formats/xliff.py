"""XLIFF 1.2, with what Trados, Phrase and memoQ add to it, and XLIFF 2.

A segment is a sentence where the file marks sentences, and else a unit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import DataFile, Languages, Placed, Record, Translation, without_varieties
from mtloop.harness.data.formats.confirmation import UNCONFIRMED, DraftChoice, Proposal, Standing, is_machine
from mtloop.harness.data.formats.inline_codes import PHRASE_TAG, Numbering, Piece, pieces_of_xml
from mtloop.harness.data.formats.markup import (
    FORBIDDEN,
    XML_LANG,
    XML_SPACE,
    Element,
    add_child,
    child,
    children,
    count_codes,
    elements,
    is_break,
    joined,
    name_of,
    serialized,
    stand_in,
    text_of,
)
from mtloop.harness.data.language_tags import language_of, tag_of

TRADOS = "http://sdl.com/FileTypes/SdlXliff/1.0"
PHRASE = "http://www.memsource.com/mxlf/2.0"
MEMOQ = "MQXliff"
_DIALECTS = {TRADOS: " from Trados", PHRASE: " from Phrase", MEMOQ: " from memoQ"}

_EVERY_TARGET = "target"  # as --column reference=, it makes references of unconfirmed translations too
# The values of state-qualifier which say that a memory filled the target.
_LEVERAGED = re.compile(r"(x-)?(fuzzy|leveraged|exact-match|id-match|tm-suggestion)")
_PRESERVE = {XML_SPACE: "preserve"}

Marked = dict[str | None, list[Element]]  # the elements that hold each segment, by its mid


@dataclass(frozen=True)
class _Segment:
    source: str
    target: str
    standing: Standing
    proposals: list[Proposal]
    codes: int  # how many its source and target have lost
    numbering: Numbering | None = None  # of its codes, if they are kept


@dataclass
class _Document:
    """A <file>."""

    name: str | None = None
    languages: Languages = (None, None)
    breaks: dict[str, str] = field(default_factory=dict)  # Trados's codes for line breaks and tabs, by their ids


def read(file: DataFile) -> Placed:
    if file.columns.get("reference", _EVERY_TARGET).lower() != _EVERY_TARGET:
        raise InputError(f"{file.path} is XLIFF: drop --column reference, or give it as reference={_EVERY_TARGET}.")
    drafts = DraftChoice(file)
    for number, place, unit, document in _numbered_units(file):
        is_v2 = name_of(unit) == "unit"
        for at, segment in enumerate(_segments_v2(unit, file) if is_v2 else segments_v1(unit, document, file, place)):
            if not segment.source:
                file.account.skip("without source text", place)
                continue
            file.account.drop_codes(segment.codes, place)
            reference, proposals = _reference(segment, file, place), segment.proposals
            offered = any(one.by_machine for one in proposals) and "draft" not in file.columns
            if segment.target and not reference and segment.standing.by_machine and not offered:
                proposals = [*proposals, Proposal(segment.standing.origin or "mt", segment.target, True)]
            texts = segment.source, reference, drafts.among(proposals, place), document.name
            yield place, Record(*texts, numbering=segment.numbering, address=(number, at))
    if not file.declared or any(map(file.fits, file.pairs())):  # otherwise the pair is the fault to name
        drafts.tell()


def write_v1(translations: Sequence[Translation], pair: Pair) -> str:
    root = _root("1.2")
    languages = {"source-language": pair.source_tag, "target-language": pair.target_tag}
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
    root = _root("2.0", srcLang=pair.source_tag, trgLang=pair.target_tag)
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


def units(file: DataFile) -> Iterator[tuple[str, Element, _Document]]:
    """Those that are to be translated, in the pair's languages, each with its place."""
    return (one[1:] for one in _numbered_units(file))


def _numbered_units(file: DataFile) -> Iterator[tuple[int, str, Element, _Document]]:
    document, number = _Document(), 0
    for name, element in elements(file.path, ("trans-unit", "unit", "tag")):
        if name == "xliff":
            dialect = next((_DIALECTS[one] for one in element.nsmap.values() if one in _DIALECTS), "")
            file.account.format = f"XLIFF {element.get('version', ''):.5}".strip() + dialect
            document.languages = tag_of(element.get("srcLang")), tag_of(element.get("trgLang"))
        elif name == "file":
            document = _Document((element.get("original") or element.get("id", "")).strip() or None, document.languages)
            if "source-language" in element.attrib:
                document.languages = tag_of(element.get("source-language")), tag_of(element.get("target-language"))
        elif name == "tag" and is_break(code := element.findtext(f"{{{TRADOS}}}ph", "")):
            document.breaks[element.get("id")] = code
        elif name in ("trans-unit", "unit"):
            place = f"unit {(number := number + 1)} (id {element.get('id', 'missing'):.40})"
            if not _to_translate(element):
                file.account.skip('marked translate="no"', place)
            elif file.admits(_languages(element, document.languages, file, place), place):
                yield number, place, element, document


def _reference(segment: _Segment, file: DataFile, place: str) -> str | None:
    standing = segment.standing
    if not segment.target or "reference" in file.columns:
        return segment.target or None
    if standing.is_unconfirmed:
        file.doubt(UNCONFIRMED, place)
        file.account.references_remedy = (
            f"confirm its translations, or give --column reference={_EVERY_TARGET} to take them as they are"
        )
        return None
    if standing.is_rejected:
        file.doubt("references that a reviewer rejected", place)
    elif standing.by_machine and standing.state == "translated":  # which some engines write by themselves
        file.doubt('machine translations in the state "translated", which are read as references', place)
    return segment.target


def _to_translate(element: Element) -> bool:
    """The nearest element that says decides."""
    while element is not None and element.get("translate") is None:
        element = element.getparent()
    return element is None or element.get("translate").strip().lower() != "no"


def _languages(unit: Element, stated: Languages, file: DataFile, place: str) -> Languages:
    """A text's own tag counts before the file's."""
    holder = unit if (segment := child(unit, "segment")) is None else segment
    sides = child(holder, "source"), child(holder, "target")
    source, target = (None if side is None else tag_of(side.get(XML_LANG)) for side in sides)
    own, outer = without_varieties((source, target)), without_varieties(stated)
    if all(own) and all(outer) and not set(own) & set(outer):
        # The file contradicts itself, and no text can be taken for the other side's, so --pair settles it.
        file.doubt(f"units tagged as other languages than their file's {outer[0]:.9}-{outer[1]:.9}", place)
        if file.fits(stated):
            return stated
    # A plain pt inside a file of pt-BR adds nothing.
    return stated[0] if source in (None, outer[0]) else source, stated[1] if target in (None, outer[1]) else target


def segments_v1(unit: Element, document: _Document, file: DataFile, place: str) -> Iterator[_Segment]:
    def text(*parts: Element | None) -> str:
        return " ".join(filter(None, (_text(part, unit, document.breaks, file.path) for part in parts)))

    target = child(unit, "target")
    sources, targets = segmented(unit, file.path)
    trados = {one.get("id", "").replace(" ", "_x0020_"): one for one in unit.iter(f"{{{TRADOS}}}seg")}
    for mark, parts in sources.items():
        source, translated = text(*parts), targets.get(mark, [])
        numbering = Numbering(pieces_of(parts, file.path)) if file.tags and source else None
        accepted = _kept(text(*translated), translated, numbering, file)
        proposals = [
            Proposal(origin, _kept(proposed, [child(other, "target")], numbering, file), by_machine)
            for other, origin, by_machine in _alternatives(unit, file)
            if (len(sources) == 1 or other.get("mid") == mark)
            and text(child(other, "source")) in ("", source)
            and (proposed := text(child(other, "target")))
        ]
        codes = sum(count_codes(part) + _count_phrase_tags(part, unit) for part in (*parts, *translated))
        yield _segment(source, accepted, _standing(unit, target, trados.get(mark)), proposals, codes, numbering)
    if any(text(*parts) for mark, parts in targets.items() if mark not in sources):
        file.doubt("translated segments that match no source segment and are left out", place)


def segmented(unit: Element, path: Path) -> tuple[Marked, Marked]:
    """The parts of each segment in the source and the target of XLIFF 1.2. An unsegmented target is one segment."""
    target = child(unit, "target")
    sources, targets = marked_in(child(unit, "seg-source")), marked_in(target)
    if sources and (targets or target is None or not _text(target, unit, {}, path)):
        return sources, targets
    return {None: [child(unit, "source")]}, {None: [target]}


def pieces_of(parts: Sequence[Element | None], path: Path) -> list[Piece]:
    """The text and codes of a segment, whose parts are joined by spaces."""
    found = (pieces_of_xml(one, path, PHRASE in one.nsmap.values()) for one in parts if one is not None)
    return [piece for pieces in found for piece in (" ", *pieces)][1:]


def _kept(text: str, parts: Sequence[Element | None], numbering: Numbering | None, file: DataFile) -> str:
    """`text` with the codes of its `parts`, if codes are kept. Codes alone are no text."""
    return numbering.text(pieces_of(parts, file.path)) if text and numbering is not None else text


def _segment(
    source: str, target: str, standing: Standing, proposals: list[Proposal], codes: int, numbering: Numbering | None
) -> _Segment:
    if numbering is None:
        return _Segment(source, target, standing, proposals, codes)
    return _Segment(numbering.source, target, standing, proposals, 0, numbering)


def marked_in(side: Element | None) -> Marked:
    marked: Marked = {}
    for mark in () if side is None else side.iter("{*}mrk"):
        if mark.get("mtype") == "seg":
            marked.setdefault(mark.get("mid", f"#{len(marked)}"), []).append(mark)
    return marked


def _text(side: Element | None, unit: Element, breaks: dict[str, str], path: Path) -> str:
    text = "" if side is None else text_of(side, path, breaks)
    if "}" not in text or PHRASE not in unit.nsmap.values():
        return text
    codes = {mark.get("id"): mark.findtext(f"{{{PHRASE}}}content", "") for mark in unit.iter(f"{{{PHRASE}}}mark")}
    codes |= {"j": " ", None: ""}
    return joined([PHRASE_TAG.sub(lambda found: stand_in(codes.get(found[1], "")), text)])


def _count_phrase_tags(side: Element | None, unit: Element) -> int:
    text = "" if side is None else side.text or ""
    return len(PHRASE_TAG.findall(text)) if "}" in text and PHRASE in unit.nsmap.values() else 0


def _standing(unit: Element, target: Element | None, trados: Element | None) -> Standing:
    if trados is not None:
        return Standing(trados.get("origin", ""), trados.get("conf", "Unspecified"))
    if (status := unit.get(f"{{{MEMOQ}}}status")) is not None:
        return Standing(state=status)
    origin, confirmed = (unit.get(f"{{{PHRASE}}}{key}") for key in ("trans-origin", "confirmed"))
    if origin is not None or confirmed is not None:
        return Standing(origin or "", "draft" if confirmed in (None, "0", "false") else "final")
    if target is None:
        return Standing()
    origin = target.get("state-qualifier", "")
    unfinished = _LEVERAGED.match(origin) or unit.get("approved") == "no"
    return Standing(
        origin, "final" if unit.get("approved") == "yes" else target.get("state", "draft" * bool(unfinished))
    )


def _alternatives(unit: Element, file: DataFile) -> Iterator[tuple[Element, str, bool]]:
    """Each <alt-trans>, or match that memoQ inserted, in the target language: its origin, and if that is a machine."""
    for other in (*children(unit, "alt-trans"), *unit.iterchildren(f"{{{MEMOQ}}}insertedmatch")):
        target = child(other, "target")
        if target is None or language_of(target.get(XML_LANG) or other.get(XML_LANG)) not in (None, file.wanted[1]):
            continue
        if name_of(other) == "insertedmatch":
            origin = other.get("source", "").strip()
            yield other, origin or "insertedmatch", origin.partition("/")[0].strip() == "MT"
        else:
            signs = [other.get(key, "").strip() for key in ("origin", "tool-id", "tool", "extype")]
            signs.append(target.get("state-qualifier", ""))
            yield other, next(filter(None, signs), "alt-trans"), any(map(is_machine, signs))


def _segments_v2(unit: Element, file: DataFile) -> Iterator[_Segment]:
    """A target's `order` says where it stands in the document; it still translates the source beside it."""
    matches, codes = _matches(unit, file), _codes(unit)
    for segment in children(unit, "segment"):
        source, target = _sides(segment, codes, file)
        offered, ids = matches.get(source, []), {one.get("id") for one in segment.iter("{*}*")}
        numbering = Numbering(pieces_of([child(segment, "source")], file.path)) if file.tags and source else None
        target = _kept(target, [child(segment, "target")], numbering, file)
        proposals = [
            replace(one, text=_kept(one.text, [side], numbering, file))
            for _, one, side in [match for match in offered if match[0] in ids] or offered
        ]
        standing = Standing(segment.get("subState", ""), segment.get("state", ""))
        yield _segment(source, target, standing, proposals, count_codes(segment), numbering)


def _matches(unit: Element, file: DataFile) -> dict[str, list[tuple[str, Proposal, Element]]]:
    """By their source, each with the id that it refers to, and its <target>."""
    found: dict[str, list[tuple[str, Proposal, Element]]] = {}
    for match in (match for matches in children(unit, "matches") for match in children(matches, "match")):
        source, target = _sides(match, _codes(match), file)
        if target:
            kind = match.get("type", "tm")
            proposal = Proposal(match.get("origin", "").strip() or kind, target, kind == "mt")
            ref = match.get("ref", "").lstrip("#").rpartition("/")[2]
            found.setdefault(source, []).append((ref, proposal, child(match, "target")))
    return found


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
