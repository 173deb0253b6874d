"""Rows as CSV or JSONL."""

import csv
import json
from collections.abc import Iterable
from typing import Any, Literal, TextIO

Format = Literal["csv", "jsonl"]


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
