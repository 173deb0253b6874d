"""What a model of effort counts in a dialogue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.effort.model import COUNTED
from mtloop.harness.measures.costs import paper_cost
from mtloop.harness.revision import Revision
from mtloop.harness.words import WordRule, source_words


@dataclass(frozen=True)
class Counts:
    """In the order of `COUNTED`. They do not depend on the model, so stored ones serve any."""

    words: WordRule
    width = len(COUNTED)

    @property
    def signature(self) -> str:
        return f"effort-counts|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for past in dialogue.rounds:
            yield (0, 0, *self._edits(past.revision), 1) if past.revision else (0,) * self.width
        yield self.closing(dialogue.segment.source, dialogue.closing)

    def closing(self, source: str, revision: Revision) -> Sequence[float]:
        """All there is to plain post-editing."""
        return 1, source_words(source), *self._edits(revision), 0

    def _edits(self, revision: Revision) -> tuple[int, int, int]:
        touched = [span for span in revision.spans if span.op != "keep"]
        typed = sum(not character.isspace() for span in touched for character in span.new)
        return paper_cost(revision, self.words) - typed, typed, len(touched)
