"""The record that every kind of editor leaves."""

from collections.abc import Iterator
from dataclasses import dataclass

from mtloop.harness.corpus import Segment
from mtloop.harness.protocol import Round
from mtloop.harness.revision import Revision


@dataclass(frozen=True)
class Dialogue:
    segment: Segment
    editor: str
    rounds: tuple[Round, ...]
    closing: Revision

    @property
    def revisions(self) -> list[Revision | None]:
        """One for each round, then the closing one."""
        return [*(past.revision for past in self.rounds), self.closing]

    def scored_texts(self) -> Iterator[str]:
        """For each round its response or, if it failed, the last good one."""
        text = ""
        for past in self.rounds:
            text = text if past.text is None else past.text
            yield text
