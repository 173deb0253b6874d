"""JSON Lines, and JSON arrays of segments: an object for each row, whose keys are its columns."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any, TextIO

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import MAX_ROW_CHARACTERS, opened_text, whole_lines
from mtloop.harness.data.table import Row, Table, TableFile

# Objects come as tuples of pairs, so that a repeated key is seen. Numbers stay as they were written.
_AS_WRITTEN = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=lambda _: None)
_SPACE = re.compile(r"[\s\ufeff]*")
_REFERENCES = re.compile("ref(erence)?s", re.IGNORECASE)
_RANKED_REFERENCE = re.compile(r"ref(erence)?[-_ ]?([a-d]|\d\d?)", re.IGNORECASE)


@contextmanager
def read_table(file: TableFile) -> Iterator[Table]:
    if file.prose and _is_array(file):
        yield Table(file.path, None, _array_rows(file), keyed=True, in_array=True)
        return
    rows = (_row(number, line, file) for number, line in enumerate(_lines(file), 1) if line.strip())
    yield Table(file.path, None, rows, keyed=True)


def write_rows(rows: Iterable[Mapping[str, Any]], file: TextIO) -> int:
    written = 0
    for row in rows:
        print(json.dumps(row, ensure_ascii=False), file=file)
        written += 1
    return written


def _lines(file: TableFile) -> Iterator[str]:
    if file.prose:
        yield from whole_lines(file.path, file.encoding)
        return
    with opened_text(file.path, file.encoding, newline=None) as text:
        yield text.readline().removeprefix("\ufeff")
        yield from text


def _row(number: int, line: str, file: TableFile) -> Row:
    try:
        pairs = _text_pairs(_AS_WRITTEN.decode(line)) if file.prose else list(json.loads(line).items())
        return _row_of(number, pairs, file.prose)
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            f"There is no whole JSON object at line {number} of {file.path}: "
            "write one a line, or one array of them all."
            if file.prose
            else f"Line {number} of {file.path} is not a JSON object: write one a line."
        ) from None


def _row_of(number: int, pairs: list[tuple[str, Any]], prose: bool) -> Row:
    values = [value for _, value in pairs]
    return Row(number, [_cell(value, prose) for value in values], tuple(key for key, _ in pairs), values)


def _is_array(file: TableFile) -> bool:
    with opened_text(file.path, file.encoding) as text:
        return text.read(4096).removeprefix("\ufeff").lstrip().startswith("[")


def _array_rows(file: TableFile) -> Iterator[Row]:
    """The array may be one long line, so it is read through a window that holds at least the longest row."""
    with opened_text(file.path, file.encoding) as text:
        window, at, expected = "", 0, "["
        for number in count(1):
            if len(window) - at < MAX_ROW_CHARACTERS and (more := text.read(2 * MAX_ROW_CHARACTERS)):
                window, at = window[at:] + more, 0
            at = _after_spaces(window, at)
            try:
                if window[at] == "]" and number > 1 and not (window[at + 1 :] + text.read(4096)).strip():
                    return
                if window[at] != expected:
                    raise ValueError("not an array")
                value, at = _AS_WRITTEN.raw_decode(window, _after_spaces(window, at + 1))
                row, expected = _row_of(number, _text_pairs(value), prose=True), ","
            except (ValueError, IndexError, RecursionError):
                raise InputError(
                    f"There is no whole JSON object at row {number} of the array in {file.path}: write one for each "
                    f"segment, of at most {MAX_ROW_CHARACTERS:,} characters, and end the file with the array."
                ) from None
            yield row


def _after_spaces(text: str, at: int) -> int:
    return found.end() if (found := _SPACE.match(text, at)) else at


def _text_pairs(pairs: object) -> list[tuple[str, Any]]:
    """Hugging Face's sets have their texts one level down, in `translation`, and WMT's their references in `refs`."""
    if not isinstance(pairs, tuple):
        raise ValueError("not an object")
    flat: list[tuple[str, Any]] = []
    for key, value in pairs:
        if key.lower() == "translation" and isinstance(value, tuple):
            flat += value
        elif _REFERENCES.fullmatch(key) and isinstance(value, tuple):
            named = [(name, _reference_in(one)) for name, one in value]
            ranked = all(_RANKED_REFERENCE.fullmatch(name) for name, _ in named)
            flat += named if ranked else [(key, [text for _, text in named])]
        elif _REFERENCES.fullmatch(key) and isinstance(value, list):
            flat.append((key, list(map(_reference_in, value))))
        else:
            flat.append((key, value))
    return flat


def _reference_in(value: object) -> object:
    """A reference may be an object, with its text beside notes on it."""
    inner = dict(value) if isinstance(value, tuple) else {}
    return next((inner[key] for key in ("ref", "reference", "text") if key in inner), value)


def _cell(value: object, prose: bool) -> str:
    return "" if value is None or (prose and not isinstance(value, str)) else str(value).strip()
