"""A measure is numbers for each round, which reports add up."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.dialogue import Dialogue

Table = NDArray[np.float64]


class Measure(Protocol):
    @property
    def signature(self) -> str:
        """Stored numbers are trusted as long as this stays the same, so any change of meaning must change it."""

    @property
    def width(self) -> int: ...

    def of(self, dialogue: Dialogue) -> Iterable[Sequence[float]]:
        """`width` numbers for each round, and for the closing revision."""
