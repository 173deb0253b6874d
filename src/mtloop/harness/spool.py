"""Segments that wait in a temporary file, so that a large test set takes no more memory than a small one."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import overload

from mtloop.harness.corpus import Segment


class Spool(Sequence[Segment]):
    """A copy, as the original may be a pipe, or change during a run."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("Q", [0])
        for segment in segments:
            self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(tuple(vars(segment).values()))))

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, at: int) -> Segment: ...

    @overload
    def __getitem__(self, at: slice) -> list[Segment]: ...

    def __getitem__(self, at: int | slice) -> Segment | list[Segment]:
        places = range(len(self))
        return [self._read(place) for place in places[at]] if isinstance(at, slice) else self._read(places[at])

    def _read(self, place: int) -> Segment:
        start, end = self._ends[place : place + 2]
        self._file.seek(start)
        return Segment(*pickle.loads(self._file.read(end - start)))
