"""Word-level autocompletion, as in WMT's task (Casacuberta et al. 2022), and next-word accuracy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.editors.word_probes import HalfTypedWord, NextWord
from mtloop.harness.experiments.automatic import Assignment, AutomaticExperiment
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.measure import Facts, Measure
from mtloop.harness.measures.statistics import ratio
from mtloop.harness.measures.word_accuracy import CONTEXTS, LEAST_LETTERS, NEXT, RightWords
from mtloop.harness.reports.breakdown import SegmentTraits
from mtloop.harness.reports.columns import FAILED, KEPT, SYSTEM, figure, p_value, progress_columns, with_interval
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import MS_MEDIAN, MS_P95, Metric, mean_of
from mtloop.harness.reports.report import Report, Results, Row
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.harness.reports.tables import AnyTable, Column, Table, number, text
from mtloop.harness.store.runs import WITH_CONTEXT, Arm, RunSettings


def _counts(rounds: Rounds) -> Values:
    counts = rounds.added_up(RightWords(rounds.comparison.words))
    return Values(np.where(counts[:, 1:] > 0, counts, np.nan), ratio)


def _share(rounds: Rounds) -> Values:
    right, asked = _counts(rounds).table.T
    return mean_of(right / asked)


def _mean_of_contexts(rounds: Rounds) -> Values:
    """On the segments that the system has done in all four."""
    comparison, ours = rounds.comparison, rounds.entry
    if ours.arm.context == NEXT:
        return mean_of(np.full(len(rounds), np.nan))
    first = comparison.entries.index(ours) - CONTEXTS.index(str(ours.arm.context))
    shares = np.full((len(CONTEXTS), len(rounds)), np.nan)
    for row, entry in zip(shares, comparison.entries[first:], strict=False):
        theirs = Rounds(comparison, entry)
        _, here, there = np.intersect1d(rounds.segments, theirs.segments, return_indices=True)
        row[here] = _share(theirs).table[there, 0]
    return mean_of(shares.mean(axis=0))


_OF_SEGMENT = Metric(
    key="segment_accuracy",
    label="Accuracy",
    noun="accuracy",
    values=_share,
    unit="share of the words",
    digits=3,
    lower_is_better=False,
)
ACCURACY = replace(_OF_SEGMENT, key="accuracy", values=_counts, per_segment=_OF_SEGMENT)
MEAN_ACCURACY = replace(_OF_SEGMENT, key="mean_accuracy", label="Mean", noun="mean accuracy", values=_mean_of_contexts)


class CompleteRow(Row):
    context: str
    words: int  # that were to be predicted


class Complete(AutomaticExperiment[CompleteRow]):
    name = made_by = "complete"
    row_type = CompleteRow
    headline_key = ACCURACY.key
    shows_cost = False
    why_no_curves = "A run of complete asks for single words, so it has no curves of effort."
    p_note = "p is against the baseline in the same context."
    must_agree = (*AutomaticExperiment.must_agree, "seed")

    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterator[Assignment]:
        probes: list[HalfTypedWord | NextWord] = [*map(HalfTypedWord, CONTEXTS), NextWord()]
        for probe in probes:
            yield Assignment(replace(arm, group=WITH_CONTEXT + probe.name), probe, probe.name, rounds=None)

    def given_words(self, settings: RunSettings) -> str:
        return "drawn"

    def scores(self, comparison: Comparison) -> Sequence[Metric]:
        return ()

    def measures(self, comparison: Comparison) -> list[Measure]:
        return [Facts(), RightWords(comparison.words)]

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [ACCURACY, MEAN_ACCURACY, MS_MEDIAN, MS_P95]

    def make_report(self, comparison: Comparison) -> Report:
        return replace(super().make_report(comparison), signatures={}, sensitivity=[])

    def count(self, row: CompleteRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        row.context = str(rounds.entry.arm.context)
        row.words = int(rounds.added_up(RightWords(rounds.comparison.words))[:, 1].sum())
        if rounds.entry.arm.uses == "prefix" and row.context != NEXT:
            row.given = "source"

    def criteria(self, results: Results[CompleteRow]) -> list[Metric]:
        return [ACCURACY, MEAN_ACCURACY]

    def groups(self, report: Report) -> list[str]:
        return list(dict.fromkeys(row.group for row in self.results(report).rows))

    def condition(self, group: str) -> str:
        return f"With the {group}, "

    def headline(self, report: Report) -> str:
        if MEAN_ACCURACY not in self.rankings(report):
            return super().headline(report)
        return self.verdict(report, MEAN_ACCURACY, self.groups(report)[0])

    def verdict(self, report: Report, metric: Metric, group: str) -> str:
        if metric is not MEAN_ACCURACY:
            return super().verdict(report, metric, group)
        # Any of a system's four rows has the mean, but its label names a context.
        first = self.groups(report)[0]
        said = super().verdict(report, metric, first)
        return said.replace(self.condition(first), "Over the four contexts, ").replace(f" ({CONTEXTS[0]})", "")

    def traits(self, comparison: Comparison) -> SegmentTraits:
        words = comparison.source_words
        return SegmentTraits(np.arange(len(words), dtype=float), words, np.full(len(words), np.nan))

    def draft_note(self, comparison: Comparison) -> str:
        return ""

    def tables(self, results: Results[CompleteRow]) -> list[AnyTable]:
        rows = results.rows
        words: Column[CompleteRow] = number("Words", lambda row: row.words)
        columns: list[Column[CompleteRow]] = [
            *(SYSTEM, *with_interval(ACCURACY), p_value(ACCURACY.key, rows)),
            words,
            *(KEPT, FAILED, figure(MS_MEDIAN), *progress_columns(results)),
        ]
        sections = [[row for row in rows if row.context == name] for name in (*CONTEXTS, NEXT)]
        system: Column[CompleteRow] = text("System", lambda row: row.label.replace(f" ({row.context})", ""))
        means: list[Column[CompleteRow]] = [system, *with_interval(MEAN_ACCURACY), p_value(MEAN_ACCURACY.key, rows)]
        return [
            Table(self.title(results), columns, sections),
            Table("Accuracy over the four contexts", means, sections[:1], backs_verdict=True),
        ]

    def notes(self, results: Results[CompleteRow]) -> list[str]:
        undrawn = max(row.segments - row.words for row in results.rows if row.context != NEXT)
        return [
            "In brackets is the context: a stretch of the reference before the word (prefix), after it (suffix), "
            "both or none. Up to half of the word is typed.",
            "In next, every word is predicted from all of the reference before it, with no letter typed.",
            f"No word could be drawn in {undrawn:,} of the segments: it must have {LEAST_LETTERS} letters."
            * bool(undrawn),
            "For a system that cannot be sent a context, the word is looked up in its plain translation."
            * any(row.given == "source" for row in results.rows),
        ]
