"""The screens that one participant goes through, in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from mtloop.studies.design.assignment import assigned
from mtloop.studies.design.model import Design

# The questionnaires are named for their moments: before, block and end.
Kind = Literal["consent", "before", "instructions", "tutorial", "practice", "segment", "block", "end"]


@dataclass(frozen=True)
class Step:
    kind: Kind
    condition: int | None = None
    block: int | None = None
    segment: int | None = None  # practice segments count down from -1
    position: int | None = None  # among the person's segments, from 1

    @property
    def is_editing(self) -> bool:
        return self.kind in ("practice", "segment")


def itinerary(design: Design, slot: int) -> Iterator[Step]:
    turns = assigned(slot, len(design.conditions), len(design.blocks), design.seed)
    yield Step("consent")
    if design.asked("before"):
        yield Step("before")
    yield Step("instructions")
    yield Step("tutorial")
    for number in range(len(design.practice)):
        yield Step("practice", turns[number % len(design.conditions)][1], segment=-1 - number)
    positions = count(1)
    for block, condition in turns:
        yield from (Step("segment", condition, block, segment, next(positions)) for segment in design.blocks[block])
        if design.asked("block"):
            yield Step("block", condition, block)
    if design.asked("end"):
        yield Step("end")
