"""What every kind of run has: its measures, rows, tables, notes and headline.

A subclass in a file of its own says what is particular to it, so no other code asks which experiment a run is of.
"""

import json
import logging
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import ClassVar, Generic, TypeVar

import numpy as np

from mtloop.harness.core.dialogue import Dialogue, is_unlogged
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.measures.costs import COSTS, Cost, CostDefinition, stored_cost
from mtloop.harness.measures.measure import Facts, Measure
from mtloop.harness.measures.scores import Score, Traits
from mtloop.harness.measures.statistics import LOWEST_P, Figure, paired_ps
from mtloop.harness.reports import records
from mtloop.harness.reports.breakdown import SegmentTraits, traits_of
from mtloop.harness.reports.columns import attached_table, effort_notes, led_by
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.forecasts import count_forecast, forecast_notes, forecast_tables
from mtloop.harness.reports.jobs import TERM_SUCCESS, job_measures, job_notes, job_tables, shown_metrics, terms_used
from mtloop.harness.reports.metrics import (
    CONSISTENCY,
    MS_MEDIAN,
    SCORES,
    TER,
    Metric,
    attached_metric,
    cost_metric,
    count_failed,
    share_kept,
)
from mtloop.harness.reports.ratings import AGREEMENT_NOTE, agreement_table, agreements
from mtloop.harness.reports.report import OnShared, Report, Results, Row, made_from, record_p
from mtloop.harness.reports.rounds import Rounds, last_response_measure
from mtloop.harness.reports.sensitivity import sensitivities
from mtloop.harness.reports.tables import AnyTable, Layout
from mtloop.harness.reports.verdict import Finding, best_against, cautions
from mtloop.harness.store.cache import being_scored, cache_report, cached_report, measuring, state_of
from mtloop.harness.store.runs import Run, Store

ItsRow = TypeVar("ItsRow", bound=Row)

log = logging.getLogger(__name__)


class Experiment(ABC, Generic[ItsRow]):
    name: ClassVar[str]  # as the store has it
    row_type: type[ItsRow]
    headline_key: ClassVar[str]  # the figure that it is judged by
    made_by: ClassVar[str]  # the command
    of_people: ClassVar[bool] = False
    to_reference: ClassVar[bool] = False  # its editors must reach a reference, where people would edit less
    exact_cost: ClassVar[str | None] = None  # the only cost that its record allows in full, if not any
    shows_cost: ClassVar[bool] = True  # in its tables
    first_wait: ClassVar[int] = 0  # the first round whose time counts as latency
    step: ClassVar[str] = "round"  # what its curves run over
    step_axis: ClassVar[str] = "Round (revisions made)"
    spent_axis: ClassVar[str] = "{} so far"  # with {} for the name of the cost
    waited_axis: ClassVar[str] = "Waiting so far"
    draft_quality: ClassVar[str] = "Draft's TER"
    lowest_p: ClassVar[float] = LOWEST_P
    must_agree: ClassVar[tuple[str, ...]] = ("experiment", "pair", "tokenized", "editor", "rounds", "keep")
    time_note: ClassVar[str] = "ms is the median time of a response."
    test_note: ClassVar[str] = "Tests are paired, with Holm's correction."
    p_note: ClassVar[str] = ""  # with {} for the name of the figure that the main table tests
    unfinished_note: ClassVar[str] = "This run is not finished: repeat its command with --resume."
    curve_notes: ClassVar[tuple[str, ...]] = ("A dialogue that has ended stays at its last response.",)
    why_untimed: ClassVar[str] = ""  # if it never has latency
    why_no_curves: ClassVar[str] = ""  # if it has no rounds to draw

    # The figures.

    def comparison(
        self, store: Store, runs: Sequence[Run], cost: str | CostDefinition | None = None, **changes: object
    ) -> Comparison:
        return Comparison(store, runs, cost, self.to_reference, **changes)

    def report(self, comparison: Comparison) -> Report:
        if comparison.runs_own_cost:
            comparison.store_own_cost()
        if comparison.cost.definition.is_forecast and comparison.forecast_warning:
            log.warning("%s", comparison.forecast_warning)
        report = self._whole_report(comparison) if comparison.runs_own_cost else self._cached_report(comparison)
        return made_from(report, comparison.store.database.location)

    def _cached_report(self, comparison: Comparison) -> Report:
        store = comparison.store
        asked = json.dumps([[run.id for run in comparison.runs], comparison.reporting.model_dump()])
        state = state_of(store, comparison.runs) + comparison.cost.signature
        if (cached := cached_report(store, asked, state)) is not None:
            return Report(**cached)
        report = self._whole_report(comparison)
        cache_report(store, asked, state, asdict(report))
        return report

    def _whole_report(self, comparison: Comparison) -> Report:
        with being_scored(comparison.store, comparison.runs):
            report = self.make_report(comparison)
        unused = {metric.key for metric in SCORES if metric not in self.scores(comparison)}
        signatures = {name: signature for name, signature in report.signatures.items() if name not in unused}
        if any(TERM_SUCCESS.key in row for row in report.rows):
            signatures[TERM_SUCCESS.key] = terms_used(comparison).published_signature
        return replace(report, signatures=signatures, agreement=list(agreements(comparison, self.scored_text)))

    def rounds(self, comparison: Comparison, entry: Entry) -> Rounds:
        return Rounds(comparison, entry, self.first_wait)

    def scores(self, comparison: Comparison) -> Sequence[Metric]:
        """Those of BLEU, chrF and TER that its rows have. The others are worked out only if a page or export asks."""
        return SCORES

    def score_measure(self, comparison: Comparison, entry: Entry, score: Score) -> Measure:
        """What its `rounds` will ask of the store for that score."""
        return last_response_measure(comparison, entry, score)

    def baseline(self, comparison: Comparison, group: str = "") -> Entry:
        """What the others of that group are tested against."""
        return comparison.baseline(group)

    def measures(self, comparison: Comparison) -> list[Measure]:
        """All that a report or a page will ask of each arm, beside `scores`, so that its dialogues are read once."""
        costs = [Cost(one, comparison.words) for one in COSTS.values()]
        counts = [comparison.forecast.counts] if comparison.cost.definition.is_forecast else []
        return [Facts(), *costs, *counts]

    def measure_arms(self, comparison: Comparison) -> None:
        """Stores those measures for the dialogues that lack them."""
        store, scores = comparison.store, {one.key: comparison.scores[one.key] for one in self.scores(comparison)}
        sizes = [len(store.dialogue_ids(entry.arm.id)) for entry in comparison.entries]
        with progress_bar("Scoring", sum(sizes)) as advance:
            for entry, size in zip(comparison.entries, sizes, strict=True):
                wanted = [
                    *self.measures(comparison),
                    *job_measures(comparison),
                    *(self.score_measure(comparison, entry, one) for one in scores.values()),
                ]
                if TER.key in scores and entry is comparison.entries[0]:
                    wanted.append(Traits(scores[TER.key], comparison.words))
                for steps in measuring(store, entry.arm.id, wanted):
                    advance(counted := min(steps, size))  # measures that got unequally far take a pass each
                    size -= counted
                advance(size)

    @abstractmethod
    def metrics(self, comparison: Comparison) -> list[Metric]:
        """In the order of their keys in a row."""

    @abstractmethod
    def count(self, row: ItsRow, rounds: Rounds) -> None:
        """Fills in the keys that have no interval."""

    def make_report(self, comparison: Comparison) -> Report:
        entries, metrics, seed = comparison.entries, self.metrics(comparison), comparison.settings.seed
        arms: list[_MeasuredArm] = []
        self.measure_arms(comparison)
        with progress_bar("Intervals", len(entries)) as advance:
            for entry in entries:
                row, rounds = self.row_type.of(entry.identity), self.rounds(comparison, entry)
                self.count(row, rounds)
                count_attached(row, rounds)
                arms.append(_MeasuredArm(row, rounds, metrics))
                advance(1)
        for group in {entry.arm.group for entry in entries}:
            baseline = arms[entries.index(self.baseline(comparison, group))]
            _test([arm for arm in arms if arm.row.group == group and arm is not baseline], baseline, metrics, seed)
        sensitivity = list(sensitivities([arm.rounds for arm in arms]))
        return replace(comparison.report([arm.row for arm in arms]), sensitivity=sensitivity)

    # The tables and the words.

    def results(self, report: Report) -> Results[ItsRow]:
        return Results(report, self.row_type)

    def layout(self, report: Report, measure: Metric | None = None) -> Layout:
        """`measure` is one of the criteria, to lead the main table in the place of the headline's."""
        results = self.results(report)
        measure = measure or next(one for one in self.criteria(results) if one.key == self.headline_key)
        main, *others = self.tables(results)
        if measure.key != self.headline_key:
            main = led_by(main, measure, results.rows, self.lowest_p)
        attached: list[AnyTable] = [attached_table(results, name, self.lowest_p) for name in results.attached]
        attached += [agreement_table(results.agreement)] if results.agreement else []
        return Layout(
            [main, *forecast_tables(results), *others, *job_tables(results, self.lowest_p), *attached],
            [note for note in self._all_notes(results, measure) if note],
        )

    @abstractmethod
    def tables(self, results: Results[ItsRow]) -> list[AnyTable]:
        """The first is the main one."""

    def notes(self, results: Results[ItsRow]) -> list[str]:
        """What its columns mean. Empty ones are dropped."""
        return []

    def progress_note(self, running: bool) -> str:
        """On a run that is not finished."""
        return "Still running: the figures are of the dialogues so far." if running else self.unfinished_note

    def _all_notes(self, results: Results[ItsRow], measure: Metric) -> Iterator[str]:
        rows = results.rows
        yield results.provenance.caveat
        yield from self.notes(results)
        yield self.p_note.format(measure.name)
        if self.shows_cost or measure.key == "cost" or results.provenance.forecast:
            yield stored_cost(results.settings.cost).explanation
        yield from forecast_notes(results)
        if any(row.value(CONSISTENCY.key) is not None for row in rows):
            yield "Consistency is the share of the words left alone by the editor that the next response still has."
        yield from effort_notes(results)
        yield from job_notes(rows)
        if any(row.value(MS_MEDIAN.key) is not None for row in rows):
            yield self.time_note
        if baselines := dict.fromkeys(row.baseline for row in rows if row.baseline):
            yield f"Baseline: {', '.join(baselines)}. {self.test_note}"
        if results.agreement:
            yield AGREEMENT_NOTE
        if results.settings.batch > 1:
            yield "No latency is measured with --batch."
        yield from self.closing_notes(results)
        if not results.finished:
            yield self.progress_note(results.provenance.running)

    def closing_notes(self, results: Results[ItsRow]) -> Iterator[str]:
        if len(results.runs) > 1:
            yield "Times of different runs do not compare."
        if any(row.on_shared for row in results.rows):
            yield (
                "Systems differ in their segments. Each figure is of its own, and p of those shared with the baseline."
            )

    # The headline.

    def criteria(self, results: Results[ItsRow]) -> list[Metric]:
        """What its systems can be ranked by."""
        attached = (attached_metric(name, results.provenance) for name in results.attached)
        return [cost_metric(results.settings), *SCORES, *shown_metrics(results.rows), *attached]

    def rankings(self, report: Report) -> list[Metric]:
        """The criteria that the report has figures for, its headline first."""
        results = self.results(report)
        known = [one for one in self.criteria(results) if any(row.value(one.key) is not None for row in results.rows)]
        return sorted(known, key=lambda metric: metric.key != self.headline_key)

    def groups(self, report: Report) -> list[str]:
        """The most telling first: one in which there is something to compare, and then the most constraints."""
        rows = self.results(report).rows
        sizes, constraints = Counter(row.group for row in rows), {row.group: row.constraints or 0 for row in rows}
        return sorted(sizes, key=lambda name: (sizes[name] < 2, -constraints[name], name))

    def headline(self, report: Report) -> str:
        offered = self.rankings(report)
        return self.verdict(report, offered[0], self.groups(report)[0]) if offered else "No dialogue has ended yet."

    def verdict(self, report: Report, metric: Metric, group: str) -> str:
        rows = (row for row in self.results(report).rows if row.group == group)
        baseline, *others = sorted(rows, key=lambda row: bool(row.baseline))
        if not others:
            return "There is only one system here, so nothing is compared."
        if baseline.value(metric.key) is None:
            return f"The baseline, {baseline.label}, has no {metric.name} to compare with."
        if not (tested := [row for row in others if metric.key in row.p]):
            return "There is too little data to say."
        rival, sentence = self.finding(baseline, tested, metric)
        return f"{self.condition(group)}{', '.join([sentence, *cautions(rival, baseline, metric, report.finished)])}."

    def finding(self, baseline: ItsRow, tested: Sequence[ItsRow], metric: Metric) -> Finding:
        return best_against(baseline, tested, metric, self.lowest_p)

    def condition(self, group: str) -> str:
        """What a verdict on this group begins with."""
        return "Given words of the reference, " if group else ""

    # What the charts need.

    def charted(self, report: Report) -> list[Metric]:
        """The figures that each get a chart of all systems."""
        return self.rankings(report)[:1]

    def traits(self, comparison: Comparison) -> SegmentTraits:
        return traits_of(self.rounds(comparison, comparison.entries[0]))

    def draft_note(self, comparison: Comparison) -> str:
        first = comparison.entries[0].label
        note = f"The draft is the first response of {first}, which by chance alone does best where that is good."
        return "" if comparison.settings.draft else note

    def plainness(self, entry: Entry, row: ItsRow) -> tuple[int, ...]:
        """The least stands for plain post-editing: a system that worked, and saw no word of the reference."""
        if entry.arm.uses == "draft":
            return 0, row.failed, 0 if entry.arm.system == "draft" else 2
        return row.given != "source", row.failed, 1

    def post_editing_cost(self, rounds: Rounds, row: ItsRow) -> float | None:
        """Of the arm that stands for plain post-editing."""
        return float(rounds.costs[rounds.first, 1].mean()) if rounds.known.all() else None

    def final_bleu(self, row: ItsRow) -> float | None:
        """Of the finished text, which is the reference."""
        return 100.0

    # Other runs, and other tools.

    def why_incomparable(self, ours: Run, theirs: Run) -> str | None:
        for key in self.must_agree:
            if (our := getattr(ours.settings, key)) != (their := getattr(theirs.settings, key)):
                return f"their setting {key} differs ({our} and {their})"
        if ours.settings.editor_provenance != theirs.settings.editor_provenance:
            return "their editor's code or model differs"
        if ours.provenance.data_sha256 != theirs.provenance.data_sha256:
            return "their data differs"
        our_rules, their_rules = ({run.provenance.words, *run.provenance.same_words} for run in (ours, theirs))
        if our_rules.isdisjoint(their_rules):
            older = min(ours, theirs, key=lambda run: run.provenance.words)
            return f"they split this text into words differently (a repeat of run {older.id} would use today's rule)"
        return None

    @abstractmethod
    def command(self, run: Run) -> str | None:
        """The command that repeats the run. None if something was given as a Python object."""

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return run.segments * len(store.arms(run.id))

    def named_systems(self, comparison: Comparison) -> list[str]:
        """For each entry, its system as it was named, options and all."""
        labels = [entry.arm.system for entry in comparison.entries]
        named = comparison.settings.named or labels
        return [text or label for text, label in zip(named, labels, strict=True)]

    def scored_text(self, dialogue: Dialogue) -> str | None:
        return None if is_unlogged(dialogue.rounds[-1]) else [*dialogue.scored_texts()][-1]

    def dialogue_records(self, comparison: Comparison) -> Iterable[Json]:
        return records.by_dialogue(comparison)

    def texts(self, comparison: Comparison) -> Iterable[tuple[str, Sequence[str | None]]]:
        """Line-aligned texts for another scorer, each with its name."""
        check_finished(comparison)
        return records.aligned_texts(comparison, self.scored_text)


def check_finished(comparison: Comparison) -> None:
    if not all(run.finished for run in comparison.runs):
        raise InputError("The run is not finished, so its lines would not align: finish it with --resume.")


def count_outcomes(row: Row, rounds: Rounds, segments: int, kept_if_none_checked: float | None) -> None:
    row.segments, row.failed, row.kept = segments, count_failed(rounds), share_kept(rounds, kept_if_none_checked)
    count_forecast(row, rounds)


def count_attached(row: Row, rounds: Rounds) -> None:
    for name in rounds.comparison.attached:
        row.record(f"scored_{name}", int((~np.isnan(rounds.attached(name))).sum()))


def attached_metrics(comparison: Comparison) -> list[Metric]:
    return [attached_metric(name, comparison.run.provenance) for name in comparison.attached]


class _MeasuredArm:
    """A row, with the figures that its tests resample."""

    def __init__(self, row: Row, rounds: Rounds, metrics: Sequence[Metric]) -> None:
        self.row, self.rounds, self.segments = row, rounds, rounds.segments
        self.figures = {metric.key: rounds.figure(metric.values(rounds)) for metric in metrics}
        row.record_figures(self.figures, rounds.comparison.settings.seed)
        row.group, row.baseline, row.shared_segments, row.p, row.on_shared = rounds.entry.arm.group, None, None, {}, {}


def _test(others: Sequence[_MeasuredArm], baseline: _MeasuredArm, metrics: Sequence[Metric], seed: int) -> None:
    for arm in others:
        arm.row.baseline = baseline.row.label
        arm.row.shared_segments = len(np.intersect1d(arm.segments, baseline.segments))
    tested = [(one, arm) for one in metrics for arm in others if arm.row.run == baseline.row.run or not one.is_latency]
    pairs = [(arm.figures[metric.key], baseline.figures[metric.key]) for metric, arm in tested]
    found = defaultdict(list)
    for (metric, arm), pair, p in zip(tested, pairs, paired_ps(pairs, seed), strict=True):
        found[metric.key].append((arm.row, p))
        if metric.covers_all_segments:
            _record_shared(arm.row, metric.key, *pair)
    for key, its_rows in found.items():
        record_p(key, its_rows)


def _record_shared(row: Row, key: str, ours: Figure, theirs: Figure) -> None:
    """Where two systems have different segments, their figures may rank them otherwise than the test does."""
    if not np.array_equal(ours.segments, theirs.segments):
        ours, theirs = ours.among(theirs.segments), theirs.among(ours.segments)
        row.on_shared[key] = OnShared(segments=len(ours.segments), value=ours.value, baseline=theirs.value)
