"""What happened in each round, and what each segment is like, as numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.measures.scores import Score
from mtloop.harness.protocol import Round
from mtloop.harness.words import source_words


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


@dataclass(frozen=True)
class Traits:
    """Beside round 0: the source's words, and TER's edits and words for the draft, or else for the first response."""

    ter: Score
    width = 3

    @property
    def signature(self) -> str:
        return f"traits|version:1|{self.ter.signature}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        segment = dialogue.segment
        draft = (dialogue.rounds[0].text or "") if segment.draft is None else segment.draft
        yield source_words(segment.source), *self.ter.statistics(draft, *segment.references)
        yield from [(0, 0, 0)] * len(dialogue.rounds)
