"""Rows as CSV or JSONL."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from mtloop.harness.core.errors import InputError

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
