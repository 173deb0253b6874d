"""A study's texts, cut into blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Record
from mtloop.harness.data.testset import Text, opened, segment_of, side_by_side, tell_of_skipped
from mtloop.studies.design.model import MAX_SEGMENT_CHARACTERS, MAX_SEGMENTS, TextFiles


@dataclass
class Texts:
    """Lines are numbered through all the texts. A line with no source keeps its number, and is given to nobody."""

    pair: str
    segments: list[Segment] = field(default_factory=list)
    blocks: list[tuple[int, ...]] = field(default_factory=list)
    with_drafts: set[str] = field(default_factory=set)  # the texts that have a draft for every segment

    def add(self, files: TextFiles, folder: Path) -> None:
        read: list[Segment] = []
        for number, record in enumerate(self._records(files, folder), 1):
            if len(self.segments) + number > MAX_SEGMENTS:
                raise InputError(f"a study takes at most {MAX_SEGMENTS:,} lines")
            if (
                max(len(line or "") for line in (record.source, record.reference, record.draft))
                > MAX_SEGMENT_CHARACTERS
            ):
                raise InputError(f"line {number} is over {MAX_SEGMENT_CHARACTERS:,} characters, so split it")
            read.append(segment_of(record, len(self.segments) + len(read)))
        while read and not read[-1].source:
            read.pop()
        if not read:
            raise InputError(f"there is no text in {files.name}")
        if all(segment.draft is not None for segment in read):
            self.with_drafts.add(files.name)
        self.segments += read
        for _, document in groupby((one for one in read if one.source), lambda one: files.block_size or one.document):
            given = [segment.position for segment in document]
            size = files.block_size or len(given)
            self.blocks += [tuple(given[start : start + size]) for start in range(0, len(given), size)]

    def _records(self, files: TextFiles, folder: Path) -> Iterator[Record]:
        if files.data:
            path = folder / Path(files.data).expanduser()
            dataset = opened(
                path if path.exists() else files.data, files.columns, Pair.parse(self.pair), files.encoding
            )
            yield from dataset.records
            tell_of_skipped(dataset)
            return
        named = files.model_dump(include={"source", "reference", "draft"}, exclude_none=True)
        sides: dict[str, Text] = {role: folder / Path(name).expanduser() for role, name in named.items()}
        for lines in side_by_side(sides, files.encoding):
            line = dict(zip(sides, lines, strict=True))
            yield Record(line["source"], line.get("reference"), line.get("draft"))
