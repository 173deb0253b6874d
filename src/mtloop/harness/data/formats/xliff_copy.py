"""A copy of an XLIFF file with translations written into it, for the tool that made the file to take back."""

import codecs
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.tags import mended, split_at_placeholders
from mtloop.harness.data.dataset import Address
from mtloop.harness.data.formats.inline_codes import Code, Numbering, Piece
from mtloop.harness.data.formats.markup import (
    FORBIDDEN,
    NATIVE_CODES,
    XML_SPACE,
    Element,
    add_child,
    child,
    children,
    name_of,
    whole_tree,
)
from mtloop.harness.data.formats.xliff import MEMOQ, PHRASE, TRADOS, marked_in, pieces_of, segmented

_UNITS = ("{*}trans-unit", "{*}unit")


@dataclass(frozen=True)
class Copy:
    content: bytes  # in UTF-8
    written: int  # segments
    mended: list[Address]  # those whose tags were not intact, and which are marked as unfinished


def translated_copy(path: Path, pair: Pair, translations: Mapping[Address, str]) -> Copy:
    """`translations` have the placeholders of `--tags keep`. A segment without one stays as it is."""
    tree, start = whole_tree(path)
    units = [one for one in tree.iter(*_UNITS) if next(one.iterancestors(*_UNITS, "{*}tag"), None) is None]
    by_unit: dict[int, dict[int, str]] = defaultdict(dict)
    for (number, at), text in sorted(translations.items()):
        if text.strip():
            by_unit[number][at] = text.strip()
    broken: list[Address] = []
    for number, texts in by_unit.items():
        if not 1 <= number <= len(units) or max(texts) >= _segments_in(units[number - 1], path):
            raise InputError(f"{path} lacks a segment that was translated, in unit {number}: give the original file.")
        write = _write_v2 if name_of(units[number - 1]) == "unit" else _write_v1
        intact = write(units[number - 1], texts, pair, path)
        broken += [(number, at) for at in texts if not intact[at]]
    mark = codecs.BOM_UTF8 if start.startswith(codecs.BOM_UTF8) else b""
    content = etree.tostring(tree, encoding="UTF-8", xml_declaration=False)
    return Copy(mark + b'<?xml version="1.0" encoding="UTF-8"?>\n' + content, sum(map(len, by_unit.values())), broken)


def _segments_in(unit: Element, path: Path) -> int:
    return len(children(unit, "segment") if name_of(unit) == "unit" else segmented(unit, path)[0])


def _write_v1(unit: Element, texts: Mapping[int, str], pair: Pair, path: Path) -> dict[int, bool]:
    sources, targets = segmented(unit, path)
    marks = list(sources)
    target = _target_after(child(unit, "seg-source" if children(unit, "seg-source") else "source"))
    if marks == [None]:
        targets = {None: [target]}
    elif any(marks[at] not in targets for at in texts):
        _segment_like(child(unit, "seg-source"), target)
        targets = marked_in(target)
    intact = {at: _write(text, sources[marks[at]], targets[marks[at]], path) for at, text in texts.items()}
    _note_state(unit, target, {marks[at]: good for at, good in intact.items()}, len(marks))
    for file in unit.iterancestors("{*}file"):
        file.set("target-language", file.get("target-language") or pair.target_tag)
    return intact


def _write_v2(unit: Element, texts: Mapping[int, str], pair: Pair, path: Path) -> dict[int, bool]:
    segments, intact = children(unit, "segment"), {}
    for at, text in texts.items():
        segment, source = segments[at], child(segments[at], "source")
        intact[at] = _write(text, [source], [_target_after(source)], path)
        segment.set("state", "translated" if intact[at] else "initial")
        segment.attrib.pop("subState", None)
    root = unit.getroottree().getroot()
    root.set("trgLang", root.get("trgLang") or pair.target_tag)
    return intact


def _target_after(source: Element) -> Element:
    """The one that is there, or a new one."""
    if (target := child(source.getparent(), "target")) is None:
        target = add_child(
            source.getparent(), "target", {key: value for key, value in source.items() if key == XML_SPACE}
        )
        source.addnext(target)
        before = source.getprevious()
        target.tail, source.tail = source.tail, source.getparent().text if before is None else before.tail
    return target


def _segment_like(source: Element, target: Element) -> None:
    """Gives `target` the segments of `source`, and the spaces and codes between them. It keeps its translations."""
    translated, skeleton = marked_in(target), deepcopy(source)
    for mark, parts in marked_in(skeleton).items():
        for at, part in enumerate(parts):
            _empty(part)
            for old in translated.get(mark, [])[at : at + 1]:
                part.text, part[:] = old.text, list(old)
    target.text, target[:] = skeleton.text, list(skeleton)


def _note_state(unit: Element, target: Element, intact: Mapping[str | None, bool], segments: int) -> None:
    """In the words of the file's own tool. What spoke of the old translation goes."""
    done = all(intact.values()) and len(intact) == segments
    trados = list(unit.iter(f"{{{TRADOS}}}seg"))
    for one in trados:
        if (good := intact.get(one.get("id", "").replace(" ", "_x0020_"), intact.get(None))) is not None:
            one.attrib.update({"conf": "Translated" if good else "Draft", "origin": "interactive"})
            for key in ("origin-system", "percent", "text-match", "struct-match"):
                one.attrib.pop(key, None)
    dialects = unit.nsmap.values()
    if PHRASE in dialects:
        level = unit.getroottree().getroot().get(f"{{{PHRASE}}}level", "1")
        unit.set(f"{{{PHRASE}}}confirmed", level if done else "0")
    elif MEMOQ in dialects:
        unit.set(f"{{{MEMOQ}}}status", "ManuallyConfirmed" if done else "PartiallyEdited")
    if "state" in target.attrib or not (trados or PHRASE in dialects or MEMOQ in dialects):
        has_gaps = any(not "".join(parts[0].itertext()).strip() for parts in marked_in(target).values())
        waiting = "needs-translation" if has_gaps else "needs-review-translation"
        target.set("state", "translated" if done else waiting)
    target.attrib.pop("state-qualifier", None)
    unit.attrib.pop("approved", None)


def _write(text: str, sources: Sequence[Element], targets: Sequence[Element], path: Path) -> bool:
    """Puts `text` in place of what the targets hold, and says whether its tags were intact."""
    source, old = pieces_of(sources, path), pieces_of(targets, path)
    numbering = Numbering(source)
    codes = {tag: code for code, tag in numbering.tags(source).items()}
    # A glossary may point at a marked term by the id that it has in the target.
    codes |= {tag: code for code, tag in numbering.tags(old).items() if code.name == "mrk" and tag in codes}
    sound = mended(text, numbering.source)
    before, after = _outer_spaces(source)
    parts = split_at_placeholders(before + sound + after)
    pieces = [codes.get(part, part) for part in parts]
    for target in targets:
        _empty(target)
    _fill(targets[0], _starts_first(pieces, source))
    return sound == text


def _outer_spaces(source: Sequence[Piece]) -> tuple[str, str]:
    """Reading strips them, and they may be all that parts two sentences."""
    text = "".join(one if isinstance(one, str) else "." for one in source)
    return text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]


def _starts_first(pieces: list[Piece], source: Sequence[Piece]) -> list[Piece]:
    """The ends of a pair that crosses another are placeholders alone, so nothing has kept them in order."""
    places = {one: at for at, one in enumerate(pieces) if isinstance(one, Code)}
    starts: dict[tuple[str, str], Code] = {}
    for code in (one for one in source if isinstance(one, Code) and one in places and one.name in NATIVE_CODES):
        key = code.name, (code.link or "").rpartition(":")[2]
        if code.role == "opens":
            starts[key] = code
        elif code.role == "closes" and (start := starts.pop(key, None)) and places[start] > places[code]:
            pieces[places[start]], pieces[places[code]] = code, start
    return pieces


def _fill(target: Element, pieces: Sequence[Piece]) -> None:
    has_code_points = name_of(target.getparent()) == "segment"
    holder = target
    for piece in pieces:
        if isinstance(piece, str) or piece.element is None:
            _add_text(holder, piece if isinstance(piece, str) else piece.native, has_code_points)
        elif name_of(piece.element) in NATIVE_CODES:
            holder.append(deepcopy(piece.element))
            holder[-1].tail = None
        elif piece.role == "opens":
            holder = etree.SubElement(holder, piece.element.tag, piece.element.attrib)
        else:
            holder = holder.getparent()


def _add_text(holder: Element, text: str, has_code_points: bool) -> None:
    """XLIFF 2 has an element for a character that XML forbids. In 1.2 it is written as its number."""
    for at, part in enumerate(FORBIDDEN.split(text)):
        if at % 2 and has_code_points:
            add_child(holder, "cp", {"hex": f"{ord(part):04X}"})
            continue
        written = f"[U+{ord(part):04X}]" if at % 2 else part
        if len(holder):
            holder[-1].tail = (holder[-1].tail or "") + written
        else:
            holder.text = (holder.text or "") + written


def _empty(element: Element) -> None:
    element.text, element[:] = None, []
