"""The measures of the WMT automatic post-editing tasks (Chatterjee et al. 2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.ter_search import Edits, operations

OPERATIONS = Edits._fields


@dataclass(frozen=True)
class PostEditing:
    """Whether a response is modified, improved or worsened; the edits made to the draft; those still needed."""

    ter: Score
    width = 3 + 2 * len(OPERATIONS)

    @property
    def signature(self) -> str:
        return f"post-editing|version:1|{self.ter.signature}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        draft, reference = dialogue.segment.draft or "", dialogue.segment.reference
        for text in dialogue.scored_texts():
            before, after = (self.ter.statistics(version, *dialogue.segment.references)[0] for version in (draft, text))
            made = operations(self.ter.words(draft), self.ter.words(text))
            needed = operations(self.ter.words(text), self.ter.words(reference))
            yield text.split() != draft.split(), after < before, after > before, *made, *needed
        yield [0] * self.width
