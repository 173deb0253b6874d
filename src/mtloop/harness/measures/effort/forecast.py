"""The cost `seconds`: a model's rates applied to a dialogue's counts. docs/reference/time.md explains it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.words import RAW, WordRule
from mtloop.harness.measures.costs import SECONDS
from mtloop.harness.measures.effort.counts import (
    DISTANCE,
    EDITS,
    FIRST_READ,
    FROM_SCRATCH,
    IS_FIRST,
    TO_FINAL,
    TO_NEAREST,
    UNTIMED,
    WAIT,
    Counts,
    Version1Counts,
)
from mtloop.harness.measures.effort.model import COUNTED, EffortModel, shipped_model
from mtloop.harness.measures.effort.typing import TypingCounts
from mtloop.harness.measures.keystrokes import Typing
from mtloop.harness.measures.statistics import Floats

_RATES_OF = {
    "source": ("segment", "source_word"),
    "reading": ("response_word",),
    "rereading": ("new_word", "seen_word"),
    "thinking": ("typed_word",),
    "editing": ("deleted_word", "typed_character", "place"),
    "asking": ("request",),
}
PARTS = (*_RATES_OF, "waiting")
_IN_PART = np.array([[name in names for names in _RATES_OF.values()] for name in COUNTED], float)
_REQUEST = COUNTED.index("request")


@dataclass(frozen=True)
class Forecast:
    """The methods that take `counts` take rows of `self.counts`, of any number of dialogues, and answer for each."""

    model: EffortModel = field(default_factory=shipped_model)
    words: WordRule = RAW
    to_reference: bool = False  # the editor had to reach a reference: allow for that, and use the nearest
    latency: float | None = None  # seconds for each request, in place of the measured waits
    typing: Typing | None = None  # if the editor types with suggestions
    definition = SECONDS
    width = 2

    @cached_property
    def counts(self) -> Counts | TypingCounts:
        """The measure to store. It is the same for all rates, and for all waits unless they make suggestions late."""
        plain = (Version1Counts if self.model.version == 1 else Counts)(self.words, self.to_reference)
        if self.typing is None:
            return plain
        return TypingCounts(plain, self.typing if self.latency is None else replace(self.typing, latency=self.latency))

    @property
    def signature(self) -> str:
        latency = "measured" if self.latency is None else self.latency
        return f"forecast|rates:{self.model.digest}|latency:{latency}|{self.counts.signature}"

    def but(self, *, rereading: float = 1, latency: float | None = None) -> Self:
        """With the rates for rereading multiplied, or at another wait."""
        latency = self.latency if latency is None else latency
        return replace(self, model=self.model.with_rereading(rereading), latency=latency)

    def parts(self, counts: Floats) -> Floats:
        """Seconds, with a column for each of `PARTS`. Waits count in full, with no allowance."""
        work = (counts[:, : len(COUNTED)] * self.model.rates) @ _IN_PART
        share = np.where(counts[:, IS_FIRST] > 0, 1, self._share(counts))
        waits = counts[:, WAIT] if self.latency is None else counts[:, _REQUEST] * self.latency
        return np.column_stack([work * share[:, None], waits])

    def seconds(self, counts: Floats) -> Floats:
        return np.asarray(self.parts(counts).sum(axis=1))

    def untimed(self, counts: Floats) -> Floats:
        """1 where there was a wait that the forecast lacks."""
        return np.asarray(counts[:, UNTIMED] * (self.latency is None))

    def by_hand(self, counts: Floats) -> Floats:
        """In a dialogue's first row, the seconds for post-editing its first response. In the others 0."""
        reading = counts[:, FIRST_READ] * self.model.seconds_per.response_word
        return self._with_source(counts, reading + self._editing(counts[:, TO_FINAL]) * self._share(counts))

    def from_scratch(self, counts: Floats) -> Floats:
        """In a dialogue's first row, the seconds for translating with no system. In the others 0."""
        return self._with_source(counts, self._editing(counts[:, FROM_SCRATCH]))

    def costs(self, counts: Floats) -> Floats:
        """The two columns that every cost has."""
        return np.column_stack([self.seconds(counts), self.by_hand(counts)])

    def counted(self, dialogue: Dialogue) -> Floats:
        return np.array(list(self.counts.of(dialogue)), float)

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        yield from self.costs(self.counted(dialogue)).tolist()

    def _share(self, counts: Floats) -> Floats:
        """Of the work after the first response. The nearest reference shortens it as it would shorten post-editing."""
        if not self.to_reference:
            return np.ones(len(counts))
        to_final, to_nearest = self._editing(counts[:, TO_FINAL]), self._editing(counts[:, TO_NEAREST])
        nearer = np.divide(to_nearest, to_final, out=np.ones(len(counts)), where=to_final > 0)
        return np.asarray(self.model.allowance.at(counts[:, DISTANCE]) * nearer)

    def _editing(self, edits: Floats) -> Floats:
        return np.asarray(edits @ self.model.rates[EDITS])

    def _with_source(self, counts: Floats, seconds: Floats) -> Floats:
        return np.asarray((counts[:, :2] @ self.model.rates[:2] + seconds) * counts[:, IS_FIRST])


def post_editing(source: str, draft: str, targets: Sequence[str], words: WordRule = RAW) -> Dialogue:
    """The dialogue that turns `draft` into the first target by hand. With an empty draft, it is from scratch."""
    segment = Segment(0, source, targets[0], other_references=tuple(targets[1:]))
    return Dialogue(segment, "by hand", (Round(text=draft),), post_edit(draft, targets[0], words))
