"""The segments of an experiment, from line-aligned texts or from `--data`."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mtloop.harness.corpus import Segment, Text, name_of, refuse_long, side_by_side
from mtloop.harness.data.dataset import Dataset, Record
from mtloop.harness.errors import InputError
from mtloop.harness.pair import Pair
from mtloop.harness.spool import Spool

Data = str | os.PathLike[str]  # a file's path, or a test set's name
Columns = Mapping[str, str | int] | Sequence[str]  # roles and their columns, or ROLE=NAME for each

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TestSet:
    segments: Sequence[Segment]
    total: int  # whatever the limit
    tokenized: bool = False  # known only of a named set

    def without_draft(self) -> Iterator[Segment]:
        return (segment for segment in self.segments if segment.draft is None)

    @property
    def lacks_drafts(self) -> bool:
        return any(self.without_draft())

    def less_drafts(self) -> "TestSet":
        if all(segment.draft is None for segment in self.segments):
            return self
        return replace(self, segments=Spool(replace(segment, draft=None) for segment in self.segments))


def names_of(data: Data | None, columns: Columns | None, **sides: Text | None) -> dict[str, Any]:
    """The settings that say where the text is from. It must come as all of `sides`, or as `data`."""
    options = " and ".join(f"--{role}" for role in sides)
    if data is None:
        if missing := [role for role, text in sides.items() if text is None]:
            raise InputError(f"There is no {missing[0]}: give {options}, or --data.")
        if columns:
            raise InputError("--column names a column of --data: give that, or leave it out.")
        return {role: name_of(text or (), role) for role, text in sides.items()}
    if any(text is not None for text in sides.values()):
        raise InputError(f"--data stands in place of {options}: give one or the other.")
    return dict.fromkeys([*sides, "data"], name_of(data, "data")) | {"columns": column_roles(columns)}


def read_texts(source: Text, reference: Text, draft: Text | None, encoding: str, limit: int | None = None) -> TestSet:
    sides = {"source": source, "reference": reference} | ({} if draft is None else {"draft": draft})
    found = _gathered(
        (Record(row[0], row[1], row[2] if draft is not None else None) for row in side_by_side(sides, encoding)), limit
    )
    if not any(segment.source for segment in found.segments):
        raise InputError(f"There is no text in {name_of(source, 'source')}: give one sentence a line.")
    return _with_short_drafts(found, name_of(draft or (), "draft"))


def read_data(
    data: Data, columns: Columns, draft: Text | None, pair: Pair, encoding: str, limit: int | None = None
) -> TestSet:
    """A `draft` takes the place of the data's own."""
    dataset = opened(data, columns, pair, encoding)
    found = _gathered(_with_references(dataset), limit)
    tell_of_skipped(dataset)
    if not any(segment.source for segment in found.segments):
        raise InputError(f"There is no segment in {dataset.name}: `mtloop data show` says how it was read.")
    if draft is not None:
        drafts = lines_for(found, draft, "draft", encoding)
        found = replace(found, segments=Spool(replace(one, draft=drafts[one.position]) for one in found.segments))
    found = replace(found, tokenized=dataset.account.tokenized)
    return _with_short_drafts(found, name_of(data if draft is None else draft, "draft"))


def opened(data: Data, columns: Columns, pair: Pair, encoding: str) -> Dataset:
    from mtloop.harness.data.opening import open_data

    if not isinstance(data, str | os.PathLike):
        raise InputError(f"The data is {data!r:.40}: give a path or a test set's name.")
    return open_data(data, pair, encoding, column_roles(columns))


def column_roles(columns: Columns | None) -> dict[str, str]:
    from mtloop.harness.data.opening import parse_columns

    if isinstance(columns, Mapping):
        columns = [f"{role}={name}" for role, name in columns.items()]
    if not isinstance(columns, Sequence | None):
        raise InputError(f"The columns are {columns!r:.40}: give each role its column's name.")
    return parse_columns([columns] if isinstance(columns, str) else list(map(str, columns or ())))


def tell_of_skipped(dataset: Dataset) -> None:
    for reason, (count, first) in dataset.account.skipped.items():
        log.warning("Skipped in %s: %s (%s, the first at %s).", dataset.name, reason, f"{count:,}", first)


def lines_for(found: TestSet, text: Text, role: str, encoding: str) -> list[str]:
    """A text that must have a line for each segment."""
    lines = [line for (line,) in side_by_side({role: text}, encoding)]
    if len(lines) < found.total or any(lines[found.total :]):
        raise InputError(
            f"{name_of(text, role)} has {len(lines):,} lines, and the data {found.total:,} segments: "
            "give one line for each."
        )
    return lines


def _gathered(records: Iterator[Record], limit: int | None) -> TestSet:
    """Files are checked to their ends, whatever the limit."""
    total = 0

    def wanted() -> Iterator[Segment]:
        nonlocal total
        empty: list[Segment] = []  # those at the end are left out
        for position, record in enumerate(records):
            if has_text := record.source or record.reference or record.draft:
                total = position + 1
            if limit is None or position < limit:
                empty.append(segment_of(record, position))
                if has_text:
                    yield from empty
                    empty.clear()

    segments = Spool(wanted())
    return TestSet(segments, total)


def segment_of(record: Record, position: int) -> Segment:
    others = tuple(filter(None, record.other_references))
    return Segment(position, record.source, record.reference or "", record.draft, record.document, others)


def _with_references(dataset: Dataset) -> Iterator[Record]:
    for record in dataset.records:
        if record.reference is None:
            raise InputError(f"{dataset.name} has no references: name their column with --column reference=NAME.")
        yield record


def _with_short_drafts(found: TestSet, name: str) -> TestSet:
    refuse_long((segment.draft or "" for segment in found.segments), name)
    return found
