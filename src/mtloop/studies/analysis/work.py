"""The finished segments of one condition, with what they took."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.statistics import Floats, Labels
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.rounds import Mask, Places, Rounds, Values
from mtloop.harness.store.studies import efforts_of
from mtloop.studies.analysis.bootstrap import CrossedFigure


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

    def of(self, dialogue: Dialogue) -> list[Sequence[float]]:
        return list(self.of_all([dialogue]))

    def of_all(self, dialogues: Iterable[Dialogue]) -> Floats:
        rows: list[tuple[str, ...] | None] = []
        for dialogue in dialogues:
            texts = self.texts(dialogue)
            rows += [*[None] * len(dialogue.rounds), texts if texts[1] else None]
        return self.score.table(rows)


class FirstAgainstAccepted(Accepted):
    """With TER this is HTER (Snover et al. 2006)."""

    @property
    def signature(self) -> str:
        return f"first-against-accepted|{self.score.signature}"

    def texts(self, dialogue: Dialogue) -> tuple[str, str]:
        return dialogue.rounds[0].text or "", dialogue.closing.text


class SegmentFacts(NamedTuple):
    """By the segment's position."""

    words: Floats
    documents: Labels  # 0 where none is named
    referenced: Mask


@lru_cache(maxsize=1)  # each condition of a comparison asks
def segment_facts(comparison: Comparison) -> SegmentFacts:
    segments, numbers = comparison.store.segments(comparison.run.id), dict[str | None, int]({None: 0})
    return SegmentFacts(
        np.array([comparison.words.source_words(one.source) for one in segments], float),
        np.array([numbers.setdefault(one.document, len(numbers)) for one in segments], np.intp),
        np.array([bool(one.reference) for one in segments], bool),
    )


class Work(Rounds):
    """Everything here is in the order in which the dialogues were stored."""

    def __init__(self, comparison: Comparison, entry: Entry) -> None:
        super().__init__(comparison, entry, first_wait=1)
        condition = comparison.run.settings.json["conditions"][comparison.entries.index(entry)]
        self.name: str = condition["name"]
        self.task: str = condition["task"]
        self.completes = self.task == "complete"
        editors, efforts = comparison.store.editor_of_each(entry.arm.id), efforts_of(comparison.store, entry.arm.id)
        self.editors = [editors[identity] for identity in self.identities]
        self.efforts = [efforts[identity] for identity in self.identities]
        self.places = self.segments.astype(np.intp)
        # An import has its own count of words, and may lack the texts.
        counted, self._facts = self.effort("words"), segment_facts(comparison)
        self.words = np.where(np.isnan(counted), self._facts.words[self.places], counted)
        self.has_texts: Mask = self.effort("has_texts") != 0

    @cached_property
    def dialogues(self) -> list[Dialogue]:
        stored = self.comparison.store.dialogues(self.entry.arm.id)
        return [stored[identity] for identity in self.identities]

    @cached_property
    def costs(self) -> Floats:
        # A forecast would leave out the reading of every suggestion that was not taken.
        applies = not (self.completes and self.comparison.cost.definition.is_forecast)
        known = np.repeat(self.has_texts & applies, self.closing - self.first + 1)
        return np.where(known[:, None], self.measure(self.comparison.cost), np.nan)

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

    @property
    def has_failed(self) -> Mask:
        """For each dialogue, whether the system failed in it."""
        return np.asarray((self.totals(self.failed) > 0) | (self.effort("suggestions_failed") > 0))

    def added_up(self, measure: Measure) -> Floats:
        """A take cannot change the text round it, so that says nothing of a system's consistency."""
        return super().added_up(measure) * (not (self.completes and isinstance(measure, Consistency)))

    def effort(self, name: str) -> Floats:
        """NaN where it was not logged."""
        return np.array([effort.numbers.get(name, np.nan) for effort in self.efforts], float)

    def first_edits(self) -> Floats:
        """TER's edits and words of the first response against the accepted text. Some tasks have none."""
        edits = self.added_up(FirstAgainstAccepted(self.comparison.scores["ter"]))
        return np.where(self.has_texts[:, None] & (self.task not in ("scratch", "complete")), edits, np.nan)

    def statistics(self, score: Score) -> Floats:
        return np.asarray(self.measure(score) * self._referenced_rows()[:, None])

    def final_statistics(self, score: Score) -> Floats:
        """Of the text that the person accepted."""
        scored = self._facts.referenced[self.places] & self.has_texts
        if not scored.any():
            return np.full((len(self), score.width), np.nan)
        return np.where(scored[:, None], self.added_up(Accepted(score)), np.nan)

    def figure(self, values: Values) -> CrossedFigure:
        counted, people = values.applies, numbered(self.editors, codes_of([self]))
        return CrossedFigure(self.segments[counted], values.table[counted], values.reduce, people[counted])

    def _referenced_rows(self) -> Mask:
        reference_lengths = self.measure(self.comparison.scores["bleu"])[:, 1]
        return np.asarray(reference_lengths > 0)

    def _ordered(self, segments: Floats) -> Places:
        return np.arange(len(segments))


@dataclass(frozen=True)
class Pool:
    """What a row is of: one condition, or several that the user has pooled."""

    name: str
    works: Sequence[Work]

    @property
    def task(self) -> str:
        tasks = {work.task for work in self.works}
        return tasks.pop() if len(tasks) == 1 else "mixed"

    def values(self, metric: Metric) -> Values:
        each = [metric.values(work) for work in self.works]
        width = max(one.table.shape[1] for one in each)  # a latency has a column for each round
        tables = [np.pad(one.table, ((0, 0), (0, width - one.table.shape[1])), constant_values=np.nan) for one in each]
        return Values(np.concatenate(tables), each[0].reduce)


def works_of(comparison: Comparison) -> list[Work]:
    """One for each condition as it is stored."""
    return [Work(comparison, entry) for entry in comparison.entries]


def pools_of(comparison: Comparison) -> list[Pool]:
    """One for each row. A pool stands where its first condition would."""
    names = {member: name for name, members in comparison.pools.items() for member in members}
    members: dict[str, list[Work]] = {}
    for work in works_of(comparison):
        members.setdefault(names.get(work.name, work.name), []).append(work)
    return [Pool(name, works) for name, works in members.items()]


def codes_of(works: Sequence[Work]) -> list[str]:
    return sorted({editor for work in works for editor in work.editors}, key=person_order)


def person_order(code: str) -> tuple[int, str]:
    """P99 comes before P100, and kept names in the order of the alphabet."""
    return (len(code) if code[1:].isdecimal() else 0), code


def numbered(editors: Sequence[str], codes: Sequence[str]) -> Labels:
    numbers = {code: number for number, code in enumerate(codes)}
    return np.array([numbers[editor] for editor in editors], np.intp)
