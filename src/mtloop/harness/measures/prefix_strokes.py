"""The prefix protocol's own figures (Barrachina et al. 2009), in which asking for a new suffix takes no action."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule


@dataclass(frozen=True)
class Strokes:
    """Word strokes and the final text's words, then keys with mouse actions and its characters."""

    words: WordRule
    width = 4

    @property
    def signature(self) -> str:
        return f"strokes|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        final, cursor = dialogue.closing.text, 0
        for number, revision in enumerate(dialogue.revisions):
            closing = number == len(dialogue.rounds)
            strokes, actions, cursor = self._count(revision or Revision(), cursor)
            yield (
                strokes,
                closing * len(self.words.split(final)),
                actions + closing,
                closing * len(self.words.keys(final)),
            )

    def _count(self, revision: Revision, cursor: int) -> tuple[int, int, int]:
        """Returns the cursor's new place too. The mouse is needed only to get past text that was right."""
        strokes = actions = 0
        written = ""
        for span in revision.spans:
            edited = span.op not in ("keep", "blank")
            if edited:
                moved = len(written) < cursor or bool(written[cursor:].strip())
                stepped = 0 if moved else len(written) - cursor  # over a space, which takes a key
                strokes += max(len(self.words.split(span.new)), 1)
                actions += moved + stepped + max(len(self.words.keys(span.new)), 1)
            written += span.new
            cursor = len(written) if edited else cursor
        return strokes, actions, cursor
