"""Translations as TMX 1.4b, XLIFF 1.2 or XLIFF 2.0, for translators' tools."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from lxml import etree

from mtloop.harness.core.languages import Pair

Bilingual = Literal["tmx", "xliff", "xliff2"]

_BY_SUFFIX: dict[str, Bilingual] = {".tmx": "tmx", ".xlf": "xliff", ".xliff": "xliff"}
_FORBIDDEN = re.compile(r"([\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff])")  # in XML 1.0, even if escaped
_XML = "{http://www.w3.org/XML/1998/namespace}"
_PRESERVE = {f"{_XML}space": "preserve"}


@dataclass(frozen=True)
class Translation:
    file: str  # those of one file stand together; it and `id` are letters, digits and hyphens
    id: str
    source: str
    target: str
    properties: Mapping[str, str]


def bilingual_for(output: Path | None) -> Bilingual | None:
    return _BY_SUFFIX.get(output.suffix.lower()) if output else None


def document(translations: Sequence[Translation], pair: Pair, form: Bilingual) -> str:
    """To be saved as UTF-8."""
    root = {"tmx": _tmx, "xliff": _xliff, "xliff2": _xliff2}[form](translations, pair)
    return str(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True), "utf-8")


def respelled(translations: Sequence[Translation], form: Bilingual) -> list[str]:
    """The ids of those in which a character is written as its number, since the format cannot hold it."""
    return [
        one.id
        for one in translations
        if _FORBIDDEN.search("".join([*one.properties.values(), "" if form == "xliff2" else one.source + one.target]))
    ]


def _tmx(translations: Sequence[Translation], pair: Pair) -> Any:
    root = etree.Element("tmx", version="1.4")
    tool = {"creationtool": "mtloop", "creationtoolversion": version("mtloop"), "o-tmf": "mtloop"}
    _add(
        root,
        "header",
        tool | {"segtype": "sentence", "adminlang": "en", "srclang": pair.source, "datatype": "plaintext"},
    )
    body = _add(root, "body")
    for one in translations:
        unit = _add(body, "tu", {"tuid": one.id})
        for name, value in one.properties.items():
            _add(unit, "prop", {"type": f"x-{name}"}, value)
        for language, text in ((pair.source, one.source), (pair.target, one.target)):
            _add(_add(unit, "tuv", {f"{_XML}lang": language}), "seg", text=text)
    return root


def _xliff(translations: Sequence[Translation], pair: Pair) -> Any:
    root = _xliff_root("1.2")
    languages = {"source-language": pair.source, "target-language": pair.target}
    for file, members in groupby(translations, lambda one: one.file):
        body = _add(_add(root, "file", {"original": file, "datatype": "plaintext"} | languages), "body")
        for one in members:
            unit = _add(body, "trans-unit", {"id": one.id} | _PRESERVE)
            _add(unit, "source", text=one.source)
            _add(unit, "target", {"state": "translated"}, one.target)
            for name, value in one.properties.items():
                _add(unit, "note", {"from": name}, value)
    return root


def _xliff2(translations: Sequence[Translation], pair: Pair) -> Any:
    root = _xliff_root("2.0", srcLang=pair.source, trgLang=pair.target)
    for file, members in groupby(translations, lambda one: one.file):
        body = _add(root, "file", {"id": file, "original": file})
        for one in members:
            unit = _add(body, "unit", {"id": one.id})
            notes = _add(unit, "notes")
            for name, value in one.properties.items():
                _add(notes, "note", {"category": name}, value)
            segment = _add(unit, "segment", {"state": "translated"})
            _add_with_code_points(segment, "source", one.source)
            _add_with_code_points(segment, "target", one.target)
    return root


def _xliff_root(number: str, **attributes: str) -> Any:
    namespace = f"urn:oasis:names:tc:xliff:document:{number}"
    return etree.Element(etree.QName(namespace, "xliff"), version=number, nsmap={None: namespace}, **attributes)


def _add(parent: Any, tag: str, attributes: Mapping[str, str] | None = None, text: str | None = None) -> Any:
    child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)
    if text is not None:
        child.text = _FORBIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)
    return child


def _add_with_code_points(segment: Any, tag: str, text: str) -> None:
    """XLIFF 2.0 has an element for what XML forbids."""
    first, *rest = _FORBIDDEN.split(text)
    side = _add(segment, tag, _PRESERVE, first)
    for character, after in zip(rest[::2], rest[1::2], strict=True):
        _add(side, "cp", {"hex": f"{ord(character):04X}"}).tail = after
