"""A measure is numbers for each round, which reports add up. The plainest say what happened in each round."""

from collections.abc import Iterable, Iterator, Sequence
from math import nan
from typing import Protocol

from mtloop.harness.core.dialogue import LOGGED, Dialogue, is_unlogged
from mtloop.harness.core.protocol import Round


class Measure(Protocol):
    @property
    def signature(self) -> str:
        """Stored numbers are trusted as long as this stays the same, so any change of meaning must change it."""

    @property
    def width(self) -> int: ...

    def of(self, dialogue: Dialogue) -> Iterable[Sequence[float]]:
        """`width` numbers for each round, and for the closing revision."""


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
