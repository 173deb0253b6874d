"""The table of formats. A new format is a file in this folder and an entry in `FORMATS`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.columns import known_headings, records_of
from mtloop.harness.data.dataset import DataFile, Placed, Translation
from mtloop.harness.data.formats import delimited, jsonl, markup, tmx, wmt_sgml, wmt_xml, xliff, xlsx
from mtloop.harness.data.lines import opened
from mtloop.harness.data.table import Table, TableFile


@dataclass(frozen=True)
class FileFormat:
    title: str  # in messages
    roles: Sequence[str] = ()  # those that --column may choose

    # How a file is recognized. XML is then told apart by its root.
    start: bytes | None = None  # a pattern
    suffixes: Sequence[str] = ()
    xml_root: str | None = None

    # A format is read either as a table or straight into records.
    read_table: Callable[[TableFile], AbstractContextManager[Table]] | None = None
    read_records: Callable[[DataFile], Placed] | None = None

    write_rows: Callable[[Iterable[Mapping[str, Any]], TextIO], int] | None = None  # returns how many
    write_translations: Callable[[Sequence[Translation], Pair], str] | None = None
    output_suffixes: Sequence[str] = ()  # choose it for --output
    output_encoding: str = "utf-8"
    holds_control_characters: bool = False  # in the texts of translations


_SIDES = ("source", "reference", "draft")
ROLES = (*_SIDES, "document", "terms", "sheet")

# A file is read as the first that recognizes it.
FORMATS = {
    "xlsx": FileFormat("xlsx", ROLES, rb"PK\x03\x04", read_table=xlsx.read_table),
    "wmt_sgml": FileFormat(
        "WMT SGML", _SIDES, rb"(?i)<(src|ref|tst)set\b", (".sgm", ".sgml"), read_records=wmt_sgml.read
    ),
    "wmt_xml": FileFormat(
        "WMT XML",
        roles=("reference", "draft"),
        start=rb"<(\?xml|!DOCTYPE|dataset)\b",
        suffixes=(".xml",),
        xml_root="dataset",
        read_records=wmt_xml.read,
    ),
    "tmx": FileFormat(
        "TMX",
        roles=("source", "reference"),
        start=rb"<tmx\b",
        suffixes=(".tmx",),
        xml_root="tmx",
        read_records=tmx.read,
        write_translations=tmx.write,
        output_suffixes=(".tmx",),
    ),
    "xliff": FileFormat(  # reads every version, and writes 1.2
        "XLIFF",
        roles=("reference", "draft"),
        start=rb"<xliff\b",
        suffixes=(".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff"),
        xml_root="xliff",
        read_records=xliff.read,
        write_translations=xliff.write_v1,
        output_suffixes=(".xlf", ".xliff"),
    ),
    "pet": FileFormat("a job of PET", start=rb"<job\b", suffixes=(".per",), xml_root="job"),  # see data/timed
    "xliff2": FileFormat("XLIFF 2.0", write_translations=xliff.write_v2, holds_control_characters=True),
    "jsonl": FileFormat(
        "JSON Lines",
        roles=(*_SIDES, "document", "terms"),
        start=rb'(\[\s*)?\{\s*"',
        suffixes=(".jsonl", ".ndjson", ".json"),
        read_table=jsonl.read_table,
        write_rows=jsonl.write_rows,
        output_suffixes=(".jsonl", ".ndjson", ".json"),
    ),
    "csv": FileFormat(
        "delimited text",
        roles=(*_SIDES, "document", "terms"),
        start=rb"",  # anything else
        read_table=delimited.read_table,
        write_rows=delimited.write_rows,
        output_encoding="utf-8-sig",  # Excel reads CSV as UTF-8 only after a byte-order mark
    ),
}
_AS_TABLE = "save it as xlsx, CSV or JSON Lines"
# How files begin that would pass for a table, what they are, and the remedy.
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": ("an old or encrypted Office file", _AS_TABLE),
    rb"PAR1": ("Parquet", _AS_TABLE),
    rb"%PDF-": ("PDF", _AS_TABLE),
    rb"SQLite format 3": ("a database, such as a Trados memory", "export it as TMX"),
    rb'(#.*\n\s*+)*+msg(id|ctxt) "': (
        "gettext PO",
        "convert it to TMX, as translate-toolkit's `po2tmx --language CODE IN.po OUT.tmx` does",
    ),
    rb"WEBVTT|\d+\r?\n[\d:,]+ --> ": ("subtitles", "save one segment a line, and give --source and --reference"),
}


def read_table(file: TableFile, name: str | None = None) -> AbstractContextManager[Table]:
    """The header and rows of a CSV, TSV, xlsx or JSON Lines file. The format is recognized unless it is named."""
    form = FORMATS[name or format_of(file.path)]
    if form.read_table is None:
        raise InputError(f"{file.path} is {form.title}, which is no table: give CSV, TSV, xlsx or JSON Lines.")
    return form.read_table(file)


def read_records(file: DataFile, name: str) -> Placed:
    form = FORMATS[name]
    file.account.format = form.title
    for role in file.columns:
        if role not in form.roles:
            raise InputError(f"{file.path} is {form.title}, where no {role} is chosen: drop --column {role}.")
    if form.read_records:
        yield from form.read_records(file)
        return
    weigh, sheet = partial(known_headings, file=file), file.columns.get("sheet")
    with read_table(TableFile(file.path, file.encoding, weigh, sheet=sheet, doubt=file.doubt), name) as table:
        yield from records_of(table, file)


def format_of(path: Path) -> str:
    """By how the file begins, as tools give one format many endings, and by its name."""
    start, suffix = _start_of(path), Path(path.name.lower().removesuffix(".gz")).suffix
    name = next(
        name
        for name, form in FORMATS.items()
        if suffix in form.suffixes or (form.start is not None and re.match(form.start, start))
    )
    if not FORMATS[name].xml_root:
        return name
    by_root = {form.xml_root: name for name, form in FORMATS.items()}
    if (root := markup.root_of(path)) not in by_root:
        raise InputError(f"{path} is XML with the root <{root:.40}>: give TMX, XLIFF or WMT XML.")
    return by_root[root]


def _start_of(path: Path) -> bytes:
    with opened(path) as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise InputError(f"{path} is empty: give a file with segments.")
    if start.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} is gzipped: unpack it, or end its name with .gz.")
    for signature, (kind, remedy) in _UNREAD.items():
        if re.match(signature, start):
            raise InputError(f"{path} is {kind}, which mtloop does not read: {remedy}.")
    return start
