"""A file of scores, as a spreadsheet or a scorer saves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.formats.registry import read_table
from mtloop.harness.data.lines import no_such_encoding
from mtloop.harness.data.table import ROWS_TO_HEADER, Table, TableFile

MAX_FILE_BYTES = 200_000_000
BARE = "line"  # the one heading of a file that has none
_KEYS = ("item", "segment")


@dataclass(frozen=True)
class ScoreRow:
    number: int  # of its line
    cells: dict[str, str]  # by lower-case heading


def read_scores(path: Path, encoding: str) -> list[ScoreRow]:
    """The header is the first row that names an item or a segment. With none, each line is a segment's score."""
    text = _text(path, encoding)
    if not text.strip():
        raise InputError(f"{path} is empty: give a file with scores.")
    file = TableFile(path, encoding, _weigh, prose=False)
    with read_table(file, "jsonl" if text.lstrip().startswith("{") else "csv") as table:
        return list(_rows(table)) if table.header or table.keyed else _bare_numbers(text, path)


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


def _weigh(cells: Sequence[str]) -> int:
    return 2 if len(cells) > 1 and any(cell.lower() in _KEYS for cell in cells) else 0


def _rows(table: Table) -> Iterator[ScoreRow]:
    table.refuse_repeated(table.headings)
    for row in table.rows:
        if table.overflows(row):
            raise InputError(
                f"Line {row.number} of {table.path} has more cells than the header: quote cells with separators."
            )
        if table.keyed or any(row.cells):
            yield ScoreRow(row.number, table.by_heading(row))


def _bare_numbers(text: str, path: Path) -> list[ScoreRow]:
    lines = text.rstrip().split("\n")
    if any(line.lstrip("[ \t").startswith("{") for line in lines[:ROWS_TO_HEADER]):
        raise InputError(f"{path} is not JSON Lines: write one object a line, and nothing else.")
    if any(map(str.isalpha, text.strip().partition("\n")[0].lower().replace("e", ""))):
        raise InputError(
            f"{path} has no column {' or '.join(_KEYS)}: add one, or give one number a line and no header."
        )
    return [ScoreRow(number, {BARE: line.strip()}) for number, line in enumerate(lines, 1)]
