"""A measure is numbers for each round, which reports add up. The plainest say what happened in each round."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import nan
from typing import Protocol, runtime_checkable

import numpy as np

from mtloop.harness.core.dialogue import LOGGED, Dialogue, is_unlogged
from mtloop.harness.core.protocol import Round
from mtloop.harness.measures.statistics import Floats


class Measure(Protocol):
    @property
    def signature(self) -> str:
        """Stored numbers are trusted as long as this stays the same, so any change of meaning must change it."""

    @property
    def width(self) -> int: ...

    def of(self, dialogue: Dialogue) -> Iterable[Sequence[float]]:
        """`width` numbers for each round, and for the closing revision."""


@runtime_checkable
class _InBatches(Protocol):
    """A measure that is quicker with many dialogues at once."""

    def of_all(self, dialogues: Iterable[Dialogue]) -> Floats: ...


def tables_of(measures: Sequence[Measure], dialogues: Collection[Dialogue]) -> list[Floats]:
    """For each measure, all its rows. They take turns on a dialogue, and so share its words and its alignment."""
    rows: dict[int, list[Sequence[float]]] = {
        at: [] for at, one in enumerate(measures) if not isinstance(one, _InBatches)
    }
    for dialogue in dialogues:
        for at, its_rows in rows.items():
            its_rows.extend(measures[at].of(dialogue))
    return [
        one.of_all(dialogues) if isinstance(one, _InBatches) else np.array(rows[at], float)
        for at, one in enumerate(measures)
    ]


class Facts:
    signature = "facts|version:1"
    columns = ("segment", "number", "closing", "revised", "failed", "matched", "ms", "kept_parts", "blanks")
    width = len(columns)

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        """NaN stands for what is unknown or does not apply."""
        for number, past in enumerate([*dialogue.rounds, Round()]):
            yield (
                dialogue.segment.position,
                number,
                number == len(dialogue.rounds),
                past.revision is not None,
                past.error is not None,
                nan if past.matched is None else past.matched,
                nan if past.ms is None else past.ms,
                len(past.template.kept),
                past.template.blanks,
            )


class Logged:
    """Whether each response is known. Beside the closing revision, the log's word on success."""

    signature = "logged|version:1"
    width = 2

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for past in dialogue.rounds:
            yield not is_unlogged(past), nan
        yield True, dialogue.rounds[-1].details.get(LOGGED, {}).get("success", nan)
