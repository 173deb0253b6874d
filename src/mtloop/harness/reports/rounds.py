"""An arm's measured rounds, arranged by dialogue, and how its dialogues are resampled."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.measures.measure import Facts, Logged, Measure
from mtloop.harness.measures.scores import OfLastResponse, Score
from mtloop.harness.measures.statistics import Figure, Floats, Quantile, Reduction, clustered
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.store.cache import complete_signatures

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Values(NamedTuple):
    """What a figure is made from: a row of numbers for each dialogue, NaN where it does not apply."""

    table: Floats
    reduce: Reduction

    @property
    def applies(self) -> Mask:
        return np.asarray(~np.isnan(self.table).all(axis=1))


def last_response_measure(comparison: Comparison, entry: Entry, score: Score) -> Measure:
    """Every round is scored only for BLEU, which curves show. Where every round is stored already, that is used."""
    if score is comparison.scores["bleu"] or score.signature in complete_signatures(comparison.store, [entry.arm.id]):
        return score
    return OfLastResponse(score)


class Rounds:
    """A measure has a row for each round and each closing revision. `first`, `last` and `closing` index those rows.

    Here each segment has one dialogue. They are in the order of their segments, so that no figure depends on the
    order of the work.
    """

    def __init__(self, comparison: Comparison, entry: Entry, first_wait: int = 0) -> None:
        self.comparison, self.entry, self._first_wait = comparison, entry, first_wait
        facts = comparison.measured(entry, Facts()).T
        segment, number, closing, self.revised, self.failed, self.matched, self.ms, self.kept_parts, self.blanks = facts
        ends = np.flatnonzero(closing)
        self._order = self._ordered(segment[ends])
        self.closing = ends[self._order]
        self.first = self.closing - number[self.closing].astype(int)
        self.last = self.closing - 1
        self.segments: Floats = segment[self.first]
        self._steps = self.first[:, None] + np.arange(max(self.longest, 1))

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def longest(self) -> int:
        """The most responses in one dialogue."""
        return int((self.closing - self.first).max(initial=0))

    @cached_property
    def identities(self) -> list[int]:
        """The dialogues' ids in the store."""
        stored = self.comparison.store.dialogue_ids(self.entry.arm.id)
        return [stored[place] for place in self._order]

    @cached_property
    def known(self) -> Mask:
        """For each row, whether its response is known."""
        return np.ones(len(self.ms), bool)

    @cached_property
    def costs(self) -> Floats:
        """For each row its revision's cost and, beside round 0, that of finishing the first response by hand."""
        return self.measure(self.comparison.cost)

    @property
    def times(self) -> Floats:
        """Each response's milliseconds, as [dialogues, rounds]."""
        return self.spread(self.ms)

    @property
    def untimed(self) -> Mask:
        """Where there was a response to wait for, and it has no time, as when it failed. As [dialogues, rounds]."""
        return np.asarray(self.spread(np.isnan(self.ms).astype(float)) == 1)

    @property
    def waits(self) -> Floats:
        """The times that count as latency."""
        return self.times[:, self._first_wait :]

    def measure(self, measure: Measure) -> Floats:
        """Dialogues that ended since the facts were read are left out."""
        return self.comparison.measured(self.entry, measure)[: len(self.ms)]

    def added_up(self, measure: Measure) -> Floats:
        """A row for each dialogue."""
        return self.totals(self.measure(measure))

    def statistics(self, score: Score) -> Floats:
        """For each row those of its response, or zeros where there is nothing to score."""
        return np.asarray(self.measure(score) * self.known[:, None])

    def final_statistics(self, score: Score) -> Floats:
        """For each dialogue those of the text that it is scored by: the last response."""
        return np.where(self.known[self.last, None], self.of_last_responses(score), np.nan)

    def of_last_responses(self, score: Score) -> Floats:
        return np.asarray(self.measure(last_response_measure(self.comparison, self.entry, score))[self.last])

    def attached(self, name: str) -> Floats:
        values = self.comparison.attached[name]
        return np.array([values.get(identity, np.nan) for identity in self.identities], float)

    def standing_at(self, number: int) -> Places:
        """The row of each dialogue's round `number`, or of its last if it ended sooner."""
        return np.asarray(np.minimum(self.first + number, self.last))

    def spread(self, values: Floats) -> Floats:
        """One value for each row, as [dialogues, rounds]: NaN past a dialogue's end, and no closing revisions."""
        last = self.last[:, None]
        return np.where(self._steps <= last, values[np.minimum(self._steps, last)], np.nan)

    def totals(self, values: Floats) -> Floats:
        """The sum over each dialogue, its closing revision included. Several columns are each added up."""
        if values.ndim > 1:
            return np.column_stack([self.totals(column) for column in values.T])
        return np.asarray(np.nansum(self.spread(values), axis=1) + values[self.closing])

    def figure(self, values: Values) -> Figure:
        counted = self._counted(values)
        return Figure(self.segments[counted], values.table[counted], values.reduce)

    def _counted(self, values: Values) -> Mask:
        """A quantile passes over NaN itself, so a dialogue with no wait is still drawn and paired."""
        return values.applies | isinstance(values.reduce, Quantile)

    def _ordered(self, segments: Floats) -> Places:
        return np.argsort(segments, kind="stable")


class RoundsBySentence(Rounds):
    """A sentence may have several dialogues, as several people worked on it, and a log may lack some responses."""

    @cached_property
    def known(self) -> Mask:
        return np.asarray(self.measure(Logged())[:, 0] > 0)

    @cached_property
    def sentences(self) -> Floats:
        """For each dialogue, a number that stands for its sentence."""
        return self.segments

    def figure(self, values: Values) -> Figure:
        counted = self._counted(values)
        return clustered(self.sentences[counted], values.table[counted], values.reduce)
