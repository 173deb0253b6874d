"""A table of scores, as a spreadsheet or a scorer saves it."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import no_such_encoding
from mtloop.harness.data.tables.delimited import read_delimited
from mtloop.harness.data.tables.table import ROWS_TO_HEADER, Row

MAX_FILE_BYTES = 200_000_000

Record = tuple[int, dict[str, str]]  # its line, and its cells by lower-case heading


def read_records(path: Path, encoding: str, keys: Collection[str]) -> list[Record]:
    """The header is the first row that has one of `keys`. With none, each line is the score of that segment."""
    text = _text(path, encoding)
    lines = text.split("\n")
    if not text.strip():
        raise InputError(f"{path} is empty: give a file with scores.")
    if text.lstrip().startswith("{"):
        return [(number, _object(line, number, path)) for number, line in enumerate(lines, 1) if line.strip()]
    table = read_delimited(path, encoding, partial(_weigh, keys=keys), prose=False)
    if table.header:
        return list(_below_header([name.lower() for name in table.header[1]], table.rows, path))
    if any(line.lstrip("[ \t").startswith("{") for line in lines[:ROWS_TO_HEADER]):
        raise InputError(f"{path} is not JSON Lines: write one object a line, and nothing else.")
    if any(map(str.isalpha, text.strip().partition("\n")[0].lower().replace("e", ""))):
        raise InputError(f"{path} has no column {' or '.join(keys)}: add one, or give one number a line and no header.")
    return [(number, {"line": line.strip()}) for number, line in enumerate(text.rstrip().split("\n"), 1)]


def _text(path: Path, encoding: str) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes: split it.")
        return path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise no_such_encoding(encoding) from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text: save it as CSV UTF-8, or give --encoding, such as cp1252 or utf-16."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def _object(line: str, number: int, path: Path) -> dict[str, str]:
    try:
        return {key.lower(): "" if value is None else str(value).strip() for key, value in json.loads(line).items()}
    except (ValueError, AttributeError, RecursionError):
        raise InputError(f"Line {number} of {path} is not a JSON object: write one a line.") from None


def _weigh(cells: Sequence[str], keys: Collection[str]) -> int:
    return 2 if len(cells) > 1 and any(cell.lower() in keys for cell in cells) else 0


def _below_header(header: list[str], rows: Iterator[Row], path: Path) -> Iterator[Record]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}: rename one.")
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"Line {number} of {path} has more cells than the header: quote cells with separators.")
        if any(cells):
            yield number, dict(zip(header, cells + [""] * len(header), strict=False))
