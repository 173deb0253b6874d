"""The finished segments of one condition, with what they took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.rounds import Mask, Places, Rounds, Values
from mtloop.harness.store.studies import efforts_of
from mtloop.studies.analysis.bootstrap import CrossedFigure
from mtloop.studies.design.design import Condition, Design


@dataclass(frozen=True)
class Accepted:
    """A score's statistics, at the closing revision: the accepted text against the reference, where there is one."""

    score: Score

    @property
    def signature(self) -> str:
        return f"accepted|{self.score.signature}"

    @property
    def width(self) -> int:
        return self.score.width

    def texts(self, dialogue: Dialogue) -> tuple[str, ...]:
        return dialogue.closing.text, *dialogue.segment.references

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        hypothesis, *references = self.texts(dialogue)
        yield from [[0] * self.width] * len(dialogue.rounds)
        yield self.score.statistics(hypothesis, *references) if references[0] else [0] * self.width


class FirstAgainstAccepted(Accepted):
    """With TER this is HTER (Snover et al. 2006)."""

    @property
    def signature(self) -> str:
        return f"first-against-accepted|{self.score.signature}"

    def texts(self, dialogue: Dialogue) -> tuple[str, str]:
        return dialogue.rounds[0].text or "", dialogue.closing.text


class Work(Rounds):
    """Everything here is in the order in which the dialogues were stored."""

    def __init__(self, comparison: Comparison, entry: Entry, condition: Condition) -> None:
        super().__init__(comparison, entry, first_wait=1)
        self.condition = condition
        stored, efforts = comparison.store.dialogues(entry.arm.id), efforts_of(comparison.store, entry.arm.id)
        self.dialogues = [stored[identity] for identity in self.identities]
        self.efforts = [efforts[identity] for identity in self.identities]
        self.words = np.array([comparison.words.source_words(one.segment.source) for one in self.dialogues], float)
        self.people = np.array([int(one.editor[1:]) for one in self.dialogues], np.intp)  # codes are P01, P02, …

    @property
    def times(self) -> Floats:
        times = super().times
        times[:, 0] = np.nan  # first responses were made ahead
        return times

    @property
    def untimed(self) -> Mask:
        untimed = super().untimed
        untimed[:, 0] = False  # nobody waited for it
        return untimed

    def effort(self, name: str) -> Floats:
        return np.array([effort.numbers[name] for effort in self.efforts], float)

    def first_edits(self) -> Floats:
        """TER's edits and words of the first response against the accepted text. From scratch there is none."""
        edits = self.added_up(FirstAgainstAccepted(self.comparison.scores["ter"]))
        return np.where(self.condition.task != "scratch", edits, np.nan)

    def statistics(self, score: Score) -> Floats:
        return np.asarray(self.measure(score) * self._referenced_rows()[:, None])

    def final_statistics(self, score: Score) -> Floats:
        """Of the text that the person accepted."""
        referenced = np.array([bool(one.segment.reference) for one in self.dialogues], bool)
        return np.where(referenced[:, None], self.added_up(Accepted(score)), np.nan)

    def figure(self, values: Values) -> CrossedFigure:
        counted = values.applies
        return CrossedFigure(self.segments[counted], values.table[counted], values.reduce, self.people[counted])

    def _referenced_rows(self) -> Mask:
        reference_lengths = self.measure(self.comparison.scores["bleu"])[:, 1]
        return np.asarray(reference_lengths > 0)

    def _ordered(self, segments: Floats) -> Places:
        return np.arange(len(segments))


def works_of(comparison: Comparison) -> list[Work]:
    """One for each condition."""
    conditions = Design.of(**comparison.run.settings.json).conditions
    return [Work(comparison, *both) for both in zip(comparison.entries, conditions, strict=True)]
