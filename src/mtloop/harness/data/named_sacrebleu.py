"""The test sets that sacrebleu knows, with its addresses, checksums, cache and conversion to text."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sacrebleu.dataset import DATASETS

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Account, Dataset, Record
from mtloop.harness.data.downloading import download, staging, unpack
from mtloop.harness.data.lines import read_lines

_NOTES = {"wmt14": "This is the filtered set of the WMT14 evaluation, and wmt14/full is the whole."}


def open_sacrebleu(name: str, pair: Pair) -> Dataset | None:
    known: Any = next((known for spelled, known in DATASETS.items() if spelled.lower() == name), None)
    if known is None:
        return None
    if str(pair) not in known.langpairs:
        raise InputError(
            f"The set {known.name} has no {pair}: give --pair one of {', '.join(sorted(known.langpairs))}."
        )
    for address, md5 in zip(known.data, known.md5, strict=True):
        _fetch(address, md5, Path(known._rawdir, known._get_tarball_filename(address)))
    columns = _columns(known, str(pair))
    notes = [f"It comes through sacrebleu, from {', '.join(known.data)}."]
    notes += [_NOTES[name]] if name in _NOTES else []
    return Dataset(known.name, Account("sacrebleu", notes), _records(columns))


def _fetch(address: str, md5: str, archive: Path) -> None:
    """Leaves what sacrebleu's download would. That one has no timeout, keeps a bad file, and exits the process."""
    if _md5(archive) == md5:
        return
    with staging(archive.parent, "SACREBLEU") as scratch:
        download(address, fetched := scratch / archive.name)
        if _md5(fetched) != md5:
            raise InputError(f"{address} does not have sacrebleu's checksum: try again, or use another mirror.")
        if archive.name.endswith((".tar.gz", ".tgz", ".zip")):
            for member in dict.fromkeys(unpack(fetched, scratch / "members", address)):
                place = archive.parent / member.relative_to(scratch / "members")
                place.parent.mkdir(parents=True, exist_ok=True)
                member.replace(place)
        fetched.replace(archive)  # last, as sacrebleu takes it to mean that the members are there


def _md5(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    except OSError:
        return None


def _columns(known: Any, pair: str) -> list[list[str]]:
    """Documents, sources, and each reference."""
    damaged = InputError(f"The copy of {known.name} in {known._outdir} is damaged: delete that folder and try again.")
    try:
        files = dict(zip(known.fieldnames(pair), known.get_files(pair), strict=True))
        # sacrebleu lists the references of an XML set in an order that changes from one start to the next.
        references = sorted(known.get_reference_files(pair))
    except (OSError, SyntaxError, UnicodeError):
        raise damaged from None
    if not references:
        raise InputError(f"sacrebleu names no reference for {pair} in {known.name}: choose another set.")
    columns = [list(read_lines(Path(path))) for path in (files["src"], *references)]
    documents = list(read_lines(Path(files["docid"]))) if "docid" in files else [""] * len(columns[0])
    if not documents or any(len(column) != len(documents) for column in columns):
        raise damaged
    return [documents, *columns]


def _records(columns: list[list[str]]) -> Iterator[Record]:
    for document, source, *references in zip(*columns, strict=True):
        # A translator may have done only some of the documents.
        first, *others = [reference for reference in references if reference] or [""]
        yield Record(source, first, document=document or None, other_references=tuple(others))
