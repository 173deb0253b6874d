"""Ranks systems by a forecast of a person's time, each under the way of working that suits it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.editors.editor import Editor, EditorSpec
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.experiments.automatic import Assignment, AutomaticExperiment
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.clusters import clusters_of, line_ps
from mtloop.harness.measures.costs import SECONDS, stored_cost
from mtloop.harness.measures.measure import Facts, Measure
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.statistics import Figure, Floats
from mtloop.harness.reports.columns import led_by
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.experiment import check_finished
from mtloop.harness.reports.jobs import job_notes, job_tables
from mtloop.harness.reports.metrics import BLEU, CHRF, SCORES, Metric, cost_metric
from mtloop.harness.reports.ranking import (
    POST_EDITING,
    SAVING,
    WORDS_PER_HOUR,
    RankingRow,
    ranking_notes,
    ranking_sentence,
    ranking_table,
)
from mtloop.harness.reports.records import aligned_texts
from mtloop.harness.reports.report import Report, Results
from mtloop.harness.reports.rounds import Places, Rounds
from mtloop.harness.reports.tables import AnyTable, Layout
from mtloop.harness.store.runs import Arm, Run, RunSettings, Store

BEST = "best"  # in place of an editor's name
_ALWAYS_ASKING = {"template": "oracle", "prefix": "left-to-right"}  # the editor that suits what a system uses


class PostEditing(Oracle):
    """Finishes the first response by hand."""

    name = stored_name = POST_EDITING
    rounds = 0


def _frugal(settings: Settings) -> EditorSpec:
    """It weighs each request by the run's rates and stated wait."""
    spec = EditorSpec("frugal" if settings.latency is None else f"frugal:wait={settings.latency},name=frugal")
    if settings.effort:
        spec.editor.model = settings.effort
    return spec


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class RankedRounds(Rounds):
    """On the segments that every system has, and scored by the first response, which has no word of the reference."""

    def _ordered(self, segments: Floats) -> Places:
        order = super()._ordered(segments)
        return order[np.isin(segments[order], self.comparison.shared_segments)]

    def final_statistics(self, score: Score) -> Floats:
        return np.asarray(self.measure(score)[self.first])


class Compare(AutomaticExperiment[RankingRow]):
    name = made_by = "compare"
    to_reference = True
    row_type = RankingRow
    headline_key = "cost"
    own_settings = ("editor", "rounds", "draft", "outputs")
    defaults: ClassVar = {"editor": BEST, "cost": SECONDS.name, "ter": None}
    chooses_editors = True
    adds_draft_row = False
    why_no_curves = "A ranking has no curves: for those, run mtloop simulate."
    first_wait = 1
    must_agree = ("experiment", "pair", "tokenized")

    def editor_of(self, given: str | Editor) -> EditorSpec | None:
        return None if given == BEST else EditorSpec(PostEditing() if given == POST_EDITING else given)

    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterator[Assignment]:
        if arm.takes_templates and editor:
            yield Assignment(arm, editor.editor, editor.name, None if settings.rounds == "all" else settings.rounds)
            return
        interactive = [_frugal(settings), EditorSpec(_ALWAYS_ASKING[arm.uses])] if arm.takes_templates else []
        for way in (*interactive, EditorSpec(PostEditing())):  # with too few segments for a trial, the first stands
            yield Assignment(arm, way.editor, way.name, way.patience)

    def given_words(self, settings: RunSettings) -> str:
        return "corrected"

    def opening(self, settings: Settings, segments: int) -> str:
        return f"Comparing {_counted(len(settings.systems), 'system')} on {_counted(segments, 'segment')}."

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return (run.segments - len(run.left_out)) * len(store.arms(run.id))

    # The figures.

    def rounds(self, comparison: Comparison, entry: Entry) -> Rounds:
        return RankedRounds(comparison, entry, self.first_wait)

    def scores(self, comparison: Comparison) -> Sequence[Metric]:
        return SCORES if comparison.reporting.ter else (BLEU, CHRF)

    def measures(self, comparison: Comparison) -> list[Measure]:
        return [Facts(), comparison.forecast.counts]

    def score_measure(self, comparison: Comparison, entry: Entry, score: Score) -> Measure:
        return score

    def own_metrics(self, comparison: Comparison) -> list[Metric]:
        return [WORDS_PER_HOUR, SAVING]

    def scored_text(self, dialogue: Dialogue) -> str | None:
        return next(iter(dialogue.scored_texts()))

    def count(self, row: RankingRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        comparison, entry = rounds.comparison, rounds.entry
        run = next(one for one in comparison.runs if one.id == entry.run)
        if choice := run.provenance.choice:
            place = [one for one in comparison.entries if one.run == entry.run].index(entry)
            row.editor, row.tried = choice["editors"][place], choice["trials"][place]
        else:  # the demo ranks a run of simulate
            row.editor, row.tried = run.settings.editor if entry.arm.takes_templates else POST_EDITING, {}
        if row.editor == POST_EDITING and entry.arm.takes_templates:
            row.given = "source"

    def baseline(self, comparison: Comparison, group: str = "") -> Entry:
        """The best, unless one is named."""
        return comparison.baseline() if comparison.reporting.baseline else self._ranked(comparison)[0][0]

    def make_report(self, comparison: Comparison) -> Report:
        report = super().make_report(comparison)
        by_label, ranked = {row.label: row for row in self.results(report).rows}, self._ranked(comparison)
        lines = line_ps([figure for _, figure in ranked], comparison.settings.seed)
        rows = [by_label[entry.label] for entry, _ in ranked]
        for row, cluster, p in zip(rows, clusters_of(lines), [*lines, None], strict=True):
            row.cluster, row.cluster_p = cluster, p
        return replace(report, rows=[row.json for row in rows])

    def _ranked(self, comparison: Comparison) -> list[tuple[Entry, Figure]]:
        """Ties keep the order of the command line."""
        cost, each = cost_metric(comparison.settings), (self.rounds(comparison, one) for one in comparison.entries)
        figures = [(rounds.entry, rounds.figure(cost.values(rounds))) for rounds in each]
        return sorted(figures, key=lambda pair: pair[1].value or 0)

    def texts(self, comparison: Comparison) -> Iterable[tuple[str, Sequence[str | None]]]:
        """First responses, less the slice."""
        check_finished(comparison)
        return aligned_texts(comparison, self.scored_text, set(comparison.shared_segments))

    # The table and the words.

    def layout(self, report: Report, measure: Metric | None = None) -> Layout:
        results = self.results(report)
        (table,) = self.tables(results)
        if measure and measure.key != self.headline_key:
            table = led_by(table, measure, results.rows, self.lowest_p)
        return Layout([table, *job_tables(results, self.lowest_p)], [note for note in self.notes(results) if note])

    def tables(self, results: Results[RankingRow]) -> list[AnyTable]:
        ranked_by = cost_metric(results.settings)
        runs, systems, segments = results.runs, len(results.rows), results.rows[0].segments
        title = (
            f"Run{'s' * (len(runs) > 1)} {', '.join(map(str, sorted(runs)))}: {_counted(systems, 'system')}, "
            f"{results.settings.pair}, {_counted(segments, 'segment')}, ranked by {ranked_by.unit}"
        )
        return [ranking_table(title, results)]

    def charted(self, report: Report) -> list[Metric]:
        return [*super().charted(report), WORDS_PER_HOUR, SAVING]

    def notes(self, results: Results[RankingRow]) -> list[str]:
        named = results.settings.json.get("baseline")
        return [
            ranking_sentence(results),
            *ranking_notes(results),
            *job_notes(results.rows),
            *([] if results.provenance.forecast else [stored_cost(results.settings.cost).explanation]),
            f"p is against {named}, with Holm's correction." if named else "",
            "Only the segments that every system has are counted." if len(results.runs) > 1 else "",
            "" if results.finished else self.progress_note(results.provenance.running),
        ]

    def verdict(self, report: Report, metric: Metric, group: str) -> str:
        if metric.key == self.headline_key:
            return ranking_sentence(self.results(report))
        return super().verdict(report, metric, group)
