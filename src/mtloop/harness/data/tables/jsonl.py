"""JSON Lines: an object a line, whose keys are its columns."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Placed, Record
from mtloop.harness.data.lines import whole_lines
from mtloop.harness.data.tables.columns import lay_out
from mtloop.harness.data.tables.layout import TEXTS, Layout

# Objects come as tuples of pairs, so that a repeated key is seen. Numbers stay as they were written.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read(file: DataFile) -> Placed:
    file.account.format = "JSON Lines"
    file.take_only((*TEXTS, "document"))
    place = ""

    @lru_cache(maxsize=64)
    def layout_of(keys: tuple[str, ...]) -> Layout | None:
        return lay_out([key.strip() for key in keys], file, place)

    for number, line in enumerate(whole_lines(file.path, file.encoding), 1):
        if not line.strip():
            continue
        place = f"line {number}"
        keys, values = _columns(line, file, place)
        if not (layout := layout_of(keys)):
            file.account.skip("in other languages", place)
            continue
        texts = [one if isinstance(one, str) else None for one in values]
        if file.admits(layout.languages_of(texts, file, place), place):
            yield place, _record(layout, keys, values, file, place)


def _columns(line: str, file: DataFile, place: str) -> tuple[tuple[str, ...], list[Any]]:
    try:
        pairs = _DECODER.decode(line)
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise InputError(
            f"There is no whole JSON object at {place} of {file.path}: write one a line, with no array around them."
        )
    flat: list[tuple[str, Any]] = []
    for key, value in pairs:
        flat += value if key.lower() == "translation" and isinstance(value, tuple) else [(key, value)]  # Hugging Face's
    return tuple(key for key, _ in flat), [value for _, value in flat]


def _record(layout: Layout, keys: tuple[str, ...], values: list[Any], file: DataFile, place: str) -> Record:
    further: list[Any] = []
    if (column := layout.places.get("reference")) is not None and isinstance(values[column], list):
        values[column], *further = values[column] or [None]
    for column in (*layout.places.values(), *layout.other_references):
        if not isinstance(values[column], str | None) or not all(isinstance(one, str) for one in further):
            name = keys[column] if not isinstance(values[column], str | None) else "reference"
            raise InputError(f"The {name:.40} at {place} of {file.path} is not text: write it as a JSON string.")
    record = layout.record([one.strip() if isinstance(one, str) else None for one in values])
    if further:
        return replace(record, other_references=(*filter(None, map(str.strip, further)), *record.other_references))
    return record
