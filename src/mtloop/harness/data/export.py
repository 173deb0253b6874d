"""Writing for other tools: rows as CSV or JSON Lines, and translations as TMX or XLIFF."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TextIO, cast

from mtloop.harness.core.errors import InputError, is_disk_full
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Translation
from mtloop.harness.data.formats.markup import FORBIDDEN
from mtloop.harness.data.formats.registry import FORMATS

Format = Literal["csv", "jsonl"]
Bilingual = Literal["tmx", "xliff", "xliff2"]


def format_for(output: Path | None) -> Format:
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InputError(f"Cannot write {suffix}: let --output end in .csv, which spreadsheets open.")
    found = (name for name, form in FORMATS.items() if form.write_rows and suffix in form.output_suffixes)
    return cast(Format, next(found, "csv"))


def bilingual_for(output: Path | None) -> Bilingual | None:
    suffix = output.suffix.lower() if output else ""
    found = (name for name, form in FORMATS.items() if form.write_translations and suffix in form.output_suffixes)
    return cast(Bilingual | None, next(found, None))


def write_out(rows: Iterable[dict[str, Any]], form: Format, output: Path | None) -> int:
    """To standard output, or a new file. Returns how many."""
    if output is None:
        return write_rows(rows, sys.stdout, form)
    with new_file(output, FORMATS[form].output_encoding) as file:
        return write_rows(rows, file, form)


def write_rows(rows: Iterable[dict[str, Any]], file: TextIO, form: Format) -> int:
    """Returns how many."""
    write = FORMATS[form].write_rows
    assert write
    return write(rows, file)


def document(translations: Sequence[Translation], pair: Pair, form: Bilingual) -> str:
    """To be saved as UTF-8."""
    write = FORMATS[form].write_translations
    assert write
    return write(translations, pair)


def respelled(translations: Sequence[Translation], form: Bilingual) -> list[str]:
    """The ids of those in which a character is written as its number, since the format cannot hold it."""
    holds = FORMATS[form].holds_control_characters
    return [
        one.id
        for one in translations
        if FORBIDDEN.search("".join([*one.properties.values(), "" if holds else one.source + one.target]))
    ]


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder} ({error.strerror}): name another.") from None


def write_over(path: Path, content: bytes) -> None:
    """An earlier file stays whole if this one cannot be written."""
    target = path.resolve()
    unfinished = target.with_name(f".mtloop-{os.getpid()}.part")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(target)
    except OSError as error:
        with suppress(OSError):
            unfinished.unlink()
        raise _cannot_write(path, error, "name another place") from None


@contextmanager
def new_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """One that exists may hold someone's ratings by now. One that is left unfinished is removed."""
    try:
        file = path.open("x", encoding=encoding, newline="")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise _cannot_write(path, error, "give --output a new file") from None


def _cannot_write(path: Path, error: OSError, remedy: str) -> InputError:
    return InputError(
        f"Cannot write {path} ({error.strerror}): {'free some space' if is_disk_full(error) else remedy}."
    )
