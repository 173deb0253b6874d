"""Matches the rows of a file of scores to the dialogues of a run."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.score_files import BARE, ScoreRow, read_scores
from mtloop.harness.data.table import number_in
from mtloop.harness.plugins.scorers import is_score_name
from mtloop.harness.reports.ratings import shared_item
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.scores import attach_scores, dialogue_keys

_KEYS = {"segment": "segment", "system": "system", "condition": "system", "constraints": "constraints"}
_KEYS |= {"participant": "editor", "editor": "editor"}
_LARGEST = 1e15


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    encoding: str = "utf-8"
    column: str = "score"
    name: str | None = None  # by default the column's
    system: str | None = None  # for rows that name none
    rater: str = ""  # likewise


def import_scores(store: Store, run: Run, file: ScoreFile) -> dict[str, Any]:
    """All rows or none. A score that is already there, with that name and rater, is replaced."""
    column = file.column.strip().lower()
    name = (file.name or column).strip().lower()
    if not is_score_name(name):
        raise InputError(f"A score cannot be named {name!r}: give --name up to 50 letters, digits and hyphens.")
    if name in run.provenance.metrics:
        raise InputError(f"Run {run.id} has a metric named {name}: give these scores another --name.")
    rows = _with_headings(read_scores(file.path, file.encoding), file, run, column)
    left_out = {str(position + 1) for position in run.left_out}
    rows = [row for row in rows if row.cells.get("segment", "").removesuffix(".0") not in left_out]
    index = _DialogueIndex(store, run.id)
    values: dict[tuple[int, str], float] = {}
    for row in rows:
        cells, place = row.cells, f"Line {row.number} of {file.path}"
        if column not in cells:
            raise InputError(f"{place} has no column {column}: give --column one of {', '.join(filter(None, cells))}.")
        if cells[column]:
            rater = (cells.get("rater") or file.rater).casefold()
            keys = [(dialogue, rater) for dialogue in index.dialogues(cells, file.system, place)]
            if any(key in values for key in keys):
                raise InputError(f"{place} scores a text for the second time: add a column rater, or drop the line.")
            values |= dict.fromkeys(keys, _score(cells[column], place))
    if not values:
        raise InputError(f"There are no scores in {file.path}: fill in its column {column}.")
    replaced = attach_scores(store, name, values)
    empty = sum(not row.cells[column] for row in rows)
    return {"name": name, "scores": len(values), "empty": empty, "replaced": replaced}


def _with_headings(rows: list[ScoreRow], file: ScoreFile, run: Run, column: str) -> list[ScoreRow]:
    if not rows or set(rows[0].cells) != {BARE}:
        return rows
    numbers = [position + 1 for position in range(run.segments)]
    if len(rows) == run.segments - len(left_out := run.left_out):  # as `export --format text` writes them
        numbers = [number for number in numbers if number - 1 not in left_out]
    if len(rows) != len(numbers):
        raise InputError(
            f"{file.path} has no header and {len(rows):,} lines, and run {run.id} has {run.segments:,} segments: "
            "give one number for each."
        )
    return [ScoreRow(row.number, {"segment": str(numbers[row.number - 1]), column: row.cells[BARE]}) for row in rows]


def _score(cell: str, place: str) -> float:
    if not abs(value := number_in(cell)) <= _LARGEST:
        raise InputError(f"{place} has the score {cell!r:.40}: write a number such as 4.5, or leave it empty.")
    return value


class _DialogueIndex:
    def __init__(self, store: Store, run: int) -> None:
        self._store, self._run, dialogues = store, run, dialogue_keys(store, run)
        self._by_item = {one.item: [one.id] for one in dialogues if one.item}
        self._by_segment: dict[str, list[Any]] = defaultdict(list)
        for one in dialogues:
            self._by_segment[str(one.segment + 1)].append(one)

    @cached_property
    def _by_shared_item(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for arm in self._store.arms(self._run) if self._by_item else ():
            for identity, dialogue in self._store.dialogues(arm.id).items():
                found[shared_item(dialogue.segment.source, dialogue.closing.text)].append(identity)
        return found

    def dialogues(self, cells: dict[str, str], system: str | None, place: str) -> list[int]:
        """One, unless the row has the item of a text that several people share."""
        if item := cells.get("item"):
            if not (named := self._by_item.get(item.lower()) or self._by_shared_item.get(item.lower())):
                raise InputError(
                    f"{place} has the item {item!r:.40}, which run {self._run} lacks: check --run, "
                    "and drop the rows of people who have withdrawn."
                )
            return named
        wanted = ({"system": system} if system else {}) | {_KEYS[key]: cells[key] for key in _KEYS if cells.get(key)}
        found = self._by_segment.get(wanted.pop("segment", "").removesuffix(".0"), [])
        for key, value in wanted.items():
            exact = [one for one in found if str(getattr(one, key)) == value]
            found = exact or [one for one in found if str(getattr(one, key)).casefold() == value.casefold()]
        if not found:
            raise InputError(f"{place} names no text of run {self._run}: check --run, and count segments from 1.")
        if len(found) > 1:
            raise InputError(
                f"{place} fits {len(found)} texts of run {self._run}: give --system, "
                "or add a column system, participant or constraints."
            )
        return [found[0].id]
