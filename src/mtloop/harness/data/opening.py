"""Opens what `--data` names."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import DataFile, Dataset, Placed, checked, listed
from mtloop.harness.data.lines import opened
from mtloop.harness.data.markup import stream, tmx, wmt_sgml, wmt_xml, xliff
from mtloop.harness.data.named_sets import open_named
from mtloop.harness.data.tables import jsonl, rows, workbook

_ROLES = ("source", "reference", "draft", "document", "sheet")
_XML_SUFFIXES = (".xml", ".tmx", ".xlf", ".xliff", ".sdlxliff", ".mxliff")
_BY_ROOT = {"tmx": tmx.read, "xliff": xliff.read, "dataset": wmt_xml.read}
_UNREAD = {b"\xd0\xcf\x11\xe0": "an old or encrypted Office file", b"PAR1": "Parquet", b"%PDF-": "PDF"}
_SEGMENTS_FOR_PAIR = 1000


def open_data(
    name: str | os.PathLike[str], pair: Pair, encoding: str = "utf-8", columns: Mapping[str, str] | None = None
) -> Dataset:
    """A file may still be refused while its records are read, so read them to the end before relying on any."""
    name, columns = os.fspath(name), _known_roles(columns or {})
    if os.path.isfile(name):
        file = DataFile(Path(name), pair, encoding, columns)
        return Dataset(name, file.account, checked(_reader(file.path)(file), file))
    if named := open_named(name, pair):
        if columns:
            raise InputError(f"{name} is a named set, whose columns are known: drop --column.")
        return named
    if os.path.exists(name):
        raise InputError(f"{name} is a folder or a pipe: give the path of a saved file.")
    raise InputError(f"There is no file or named set {name}: check the path.")


def own_pair(
    name: str | os.PathLike[str], default: Pair, encoding: str = "utf-8", columns: Mapping[str, str] | None = None
) -> Pair:
    """The one pair that a file declares. If it declares none or several, the default."""
    file = DataFile(Path(name), default, encoding, _known_roles(columns or {}))
    if os.path.isfile(name):
        with suppress(InputError):  # `open_data` will say what is wrong
            for _ in islice(_reader(file.path)(file), _SEGMENTS_FOR_PAIR):
                pass
    if len(pairs := file.pairs()) != 1 or file.fits(pairs[0]):
        return default
    source, target = pairs[0]
    return Pair(source or ("de" if target == "en" else "en"), target or ("de" if source == "en" else "en"))


def parse_columns(options: Iterable[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for option in options or ():
        role, _, name = (part.strip() for part in option.partition("="))
        if not name:
            raise InputError(f"--column {option} names no column: write ROLE=NAME, such as source=English.")
        if role.lower() in columns:
            raise InputError(f"--column names the {role} twice: leave one out.")
        columns[role.lower()] = name
    return _known_roles(columns)


def _known_roles(columns: Mapping[str, str]) -> dict[str, str]:
    for role in columns:
        if role not in _ROLES:
            raise InputError(f"A column cannot have the role {role!r:.40}: the roles are {listed(_ROLES)}.")
    return {role: str(name).strip() for role, name in columns.items()}


def _reader(path: Path) -> Callable[[DataFile], Placed]:
    """By how the file begins, as tools give one format many endings, and else by its name."""
    with opened(path) as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not start:
        raise InputError(f"{path} is empty: give a file with segments.")
    if start.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} is gzipped: unpack it, or end its name with .gz.")
    for signature, kind in _UNREAD.items():
        if start.startswith(signature):
            raise InputError(f"{path} is {kind}, which mtloop does not read: save it as xlsx, CSV or JSON Lines.")
    if start.startswith(b"PK\x03\x04"):
        return workbook.read
    if suffix in (".sgm", ".sgml") or re.match(rb"(?i)<(src|ref|tst)set\b", start):
        return wmt_sgml.read
    if suffix in _XML_SUFFIXES or re.match(rb"<(\?xml|!DOCTYPE|tmx|xliff|dataset)\b", start):
        if (root := stream.root_of(path)) not in _BY_ROOT:
            raise InputError(f"{path} is XML with the root <{root:.40}>: give TMX, XLIFF or WMT XML.")
        return _BY_ROOT[root]
    return jsonl.read if suffix in (".jsonl", ".ndjson", ".json") or start.startswith(b'{"') else rows.read
