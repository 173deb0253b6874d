"""The measures of the WMT automatic post-editing tasks (Chatterjee et al. 2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sacrebleu.metrics import lib_ter

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.scores import Score

OPERATIONS = ("insertions", "deletions", "substitutions", "shifts")


def operations(start: list[str], goal: list[str]) -> tuple[int, int, int, int]:
    """TER's edits from `start` to `goal`, by kind. sacrebleu returns only their sum, so this walks its search."""
    if not goal:
        return 0, len(start), 0, 0
    distance = lib_ter.BeamEditDistance(goal)
    shifts = candidates = 0
    while True:
        gain, shifted, candidates = lib_ter._shift(start, goal, distance, candidates)
        if gain <= 0 or candidates >= lib_ter._MAX_SHIFT_CANDIDATES:
            _, trace = distance(start)
            return trace.count("i"), trace.count("d"), trace.count("s"), shifts
        start, shifts = shifted, shifts + 1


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
