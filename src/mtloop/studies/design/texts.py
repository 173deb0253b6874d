"""A study's texts, cut into blocks."""

from dataclasses import dataclass, field
from pathlib import Path

from mtloop.harness.corpus import Segment, Text, side_by_side
from mtloop.harness.errors import InputError
from mtloop.studies.design.model import MAX_SEGMENT_CHARACTERS, MAX_SEGMENTS, TextFiles


@dataclass
class Texts:
    """Lines are numbered through all the texts. A line with no source keeps its number, and is given to nobody."""

    segments: list[Segment] = field(default_factory=list)
    blocks: list[tuple[int, ...]] = field(default_factory=list)

    def add(self, files: TextFiles, folder: Path) -> None:
        named = files.model_dump(include={"source", "reference", "draft"}, exclude_none=True)
        sides: dict[str, Text] = {role: folder / Path(name).expanduser() for role, name in named.items()}
        read: list[Segment] = []
        for number, lines in enumerate(side_by_side(sides, files.encoding), 1):
            if len(self.segments) + number > MAX_SEGMENTS:
                raise InputError(f"a study takes at most {MAX_SEGMENTS:,} lines")
            if max(map(len, lines)) > MAX_SEGMENT_CHARACTERS:
                raise InputError(f"line {number} is over {MAX_SEGMENT_CHARACTERS:,} characters, so split it")
            line = dict(zip(sides, lines, strict=True))
            position = len(self.segments) + len(read)
            read.append(Segment(position, line["source"], line.get("reference", ""), line.get("draft")))
        while read and not read[-1].source:
            read.pop()
        if not read:
            raise InputError(f"there is no text in {files.source}")
        given = [segment.position for segment in read if segment.source]
        size = files.block_size or len(given)
        self.segments += read
        self.blocks += [tuple(given[start : start + size]) for start in range(0, len(given), size)]
