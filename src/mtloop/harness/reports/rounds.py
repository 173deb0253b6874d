"""An arm's measured rounds, arranged by dialogue."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.measures.measure import Facts, Logged, Measure
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.store.cache import measured
from mtloop.harness.store.runs import Store


class Rounds:
    """Dialogues are in the order of their segments, so that no figure depends on the order of the work."""

    def __init__(self, store: Store, arm: int) -> None:
        self._store, self._arm = store, arm
        table = measured(store, arm, Facts())
        self.facts = dict(zip(Facts.columns, table.T, strict=True))
        closing = np.flatnonzero(self.facts["closing"])
        self.closing = closing[np.argsort(self.facts["segment"][closing], kind="stable")]  # rows, as are the next two
        self.first = self.closing - self.facts["number"][self.closing].astype(int)
        self.last = self.closing - 1
        self.segments = self.facts["segment"][self.first]
        self._steps = self.first[:, None] + np.arange(max(self.longest, 1))

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def longest(self) -> int:
        """The most responses in one dialogue."""
        return int((self.closing - self.first).max(initial=0))

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        """For each row, whether its response is known. An imported log may lack it."""
        return np.asarray(self.measure(Logged())[:, 0] > 0)

    def measure(self, measure: Measure) -> Floats:
        """Dialogues that ended since the facts were read are left out."""
        return measured(self._store, self._arm, measure)[: len(self.facts["number"])]

    def standing_at(self, number: int) -> NDArray[np.intp]:
        """The row of each dialogue's round `number`, or of its last if it ended sooner."""
        return np.asarray(np.minimum(self.first + number, self.last))

    def spread(self, values: Floats) -> Floats:
        """One value for each row, as [dialogues, rounds]: NaN past a dialogue's end, and no closing revisions."""
        last = self.last[:, None]
        return np.where(self._steps <= last, values[np.minimum(self._steps, last)], np.nan)

    def totals(self, values: Floats) -> Floats:
        """The sum over each dialogue, its closing revision included."""
        return np.asarray(np.nansum(self.spread(values), axis=1) + values[self.closing])
