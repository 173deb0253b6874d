"""What happened in each round, as numbers."""

from collections.abc import Iterator, Sequence
from math import nan

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.protocol import Round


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
