"""Rows as CSV or JSONL."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, TextIO

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Translation

Format = Literal["csv", "jsonl"]


def format_for(output: Path | None) -> Format:
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InputError(f"Cannot write {suffix}: let --output end in .csv, which spreadsheets open.")
    return "jsonl" if suffix in (".jsonl", ".ndjson", ".json") else "csv"


def write_out(rows: Iterable[dict[str, Any]], form: Format, output: Path | None) -> int:
    """To standard output, or a new file. Excel reads CSV as UTF-8 only after a byte-order mark."""
    if output is None:
        return write_rows(rows, sys.stdout, form)
    with new_file(output, "utf-8-sig" if form == "csv" else "utf-8") as file:
        return write_rows(rows, file, form)


@contextmanager
def new_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """One that exists may hold someone's ratings by now."""
    try:
        with path.open("x", encoding=encoding, newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}): give --output a new file.") from None


def write_rows(rows: Iterable[dict[str, Any]], file: TextIO, form: Format) -> int:
    """Returns how many."""
    count, table = 0, csv.writer(file, lineterminator="\n")
    for count, row in enumerate(rows, 1):
        if form == "jsonl":
            print(json.dumps(row, ensure_ascii=False), file=file)
            continue
        if count == 1:
            table.writerow(row)
        table.writerow(map(_cell, row.values()))
    return count


def _cell(value: object) -> object:
    """A spreadsheet would run text that looks like a formula. An apostrophe stops it."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text


Bilingual = Literal["tmx", "xliff", "xliff2"]

_BY_SUFFIX: dict[str, Bilingual] = {".tmx": "tmx", ".xlf": "xliff", ".xliff": "xliff"}
_FORBIDDEN = re.compile(r"([\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff])")  # in XML 1.0, even if escaped
_XML = "{http://www.w3.org/XML/1998/namespace}"
_PRESERVE = {f"{_XML}space": "preserve"}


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
