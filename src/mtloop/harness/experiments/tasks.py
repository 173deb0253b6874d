"""Cuts a run into tasks. They depend on its settings and its data, and not on who carries them out."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import uuid4

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.store.runs import Arm

_BATCHES_SORTED_TOGETHER = 32


@dataclass(frozen=True)
class Task:
    """One batch of dialogues with one arm."""

    arm: int  # its place among the run's arms
    segments: Sequence[Segment]
    name: str  # that of its dialogues begins so
    timed: bool


Deliver = Callable[[Task, Sequence[Dialogue]], None]


class Team(Protocol):
    """Whoever has the systems loaded: this process, or workers."""

    arms: list[Arm]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None: ...


def tasks_of(segments: Sequence[Segment], size: int, done: Sequence[Container[int]], timed: bool) -> Iterator[Task]:
    """`done` has, for each arm, the positions of the segments that are stored already."""
    visit = uuid4().hex[:8]  # so that a system never meets one dialogue's name twice
    for turn, batch in enumerate(_batches(segments, size)):
        # The arms take turns to go first, so that drift and warm caches favour none.
        for arm in [(turn + offset) % len(done) for offset in range(len(done))]:
            if left := [segment for segment in batch if segment.position not in done[arm]]:
                yield Task(arm, left, f"{visit}-{arm}", timed)


def _batches(segments: Sequence[Segment], size: int) -> Iterator[Sequence[Segment]]:
    """Segments of like length go together, so that little time is spent on padding."""
    window = size * _BATCHES_SORTED_TOGETHER if size > 1 else 1
    for start in range(0, len(segments), window):
        ordered = sorted(segments[start : start + window], key=lambda segment: len(segment.source))
        yield from (ordered[at : at + size] for at in range(0, len(ordered), size))
