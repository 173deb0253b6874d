"""JSON Lines: an object a line, whose keys are its columns."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import opened_text, whole_lines
from mtloop.harness.data.table import Row, Table, TableFile

# Objects come as tuples of pairs, so that a repeated key is seen. Numbers stay as they were written.
_AS_WRITTEN = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=lambda _: None)


@contextmanager
def read_table(file: TableFile) -> Iterator[Table]:
    rows = (_row(number, line, file) for number, line in enumerate(_lines(file), 1) if line.strip())
    yield Table(file.path, None, rows, keyed=True)


def write_rows(rows: Iterable[Mapping[str, Any]], file: TextIO) -> int:
    count = 0
    for row in rows:
        print(json.dumps(row, ensure_ascii=False), file=file)
        count += 1
    return count


def _lines(file: TableFile) -> Iterator[str]:
    if file.prose:
        yield from whole_lines(file.path, file.encoding)
        return
    with opened_text(file.path, file.encoding, newline=None) as text:
        yield text.readline().removeprefix("\ufeff")
        yield from text


def _row(number: int, line: str, file: TableFile) -> Row:
    try:
        pairs = _text_pairs(line) if file.prose else list(json.loads(line).items())
        values = [value for _, value in pairs]
        cells = [_cell(value, file.prose) for value in values]
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            f"There is no whole JSON object at line {number} of {file.path}: "
            "write one a line, with no array around them."
            if file.prose
            else f"Line {number} of {file.path} is not a JSON object: write one a line."
        ) from None
    return Row(number, cells, tuple(key for key, _ in pairs), values)


def _text_pairs(line: str) -> list[tuple[str, Any]]:
    """Hugging Face's sets have their texts one level down, in `translation`."""
    if not isinstance(pairs := _AS_WRITTEN.decode(line), tuple):
        raise ValueError("not an object")
    flat: list[tuple[str, Any]] = []
    for key, value in pairs:
        flat += value if key.lower() == "translation" and isinstance(value, tuple) else [(key, value)]
    return flat


def _cell(value: object, prose: bool) -> str:
    return "" if value is None or (prose and not isinstance(value, str)) else str(value).strip()
