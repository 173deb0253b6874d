"""Whole dialogues with a simulated editor, who ends with the reference (Xiao et al. 2022, Figures 5 and 6)."""

from collections.abc import Iterator
from dataclasses import replace

from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.automatic import Assignment, AutomaticExperiment
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.effort.typing import ByLatency
from mtloop.harness.measures.keystrokes import Typing
from mtloop.harness.measures.measure import Measure
from mtloop.harness.reports.columns import (
    CONSISTENT,
    FAILED,
    KEPT,
    SYSTEM,
    cost_phrase,
    curve_table,
    effort_columns,
    figure,
    p_value,
    progress_columns,
    with_interval,
)
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import (
    BLEU,
    CONSISTENCY,
    MS_FIRST,
    MS_MEDIAN,
    ROUNDS,
    CurvePoint,
    Metric,
    by_hand_metric,
    cost_metric,
    curve,
)
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.savings import (
    KEYS_SAVED,
    TIME_SAVED,
    Saving,
    savings_by_latency,
    savings_tables,
    typing_notes,
)
from mtloop.harness.reports.tables import AnyTable, Table
from mtloop.harness.store.runs import Arm, RunSettings


class SimulateRow(Row):
    curve: list[CurvePoint]
    by_latency: list[Saving]  # only if the editor types with suggestions


class Simulate(AutomaticExperiment[SimulateRow]):
    name = made_by = "simulate"
    to_reference = True
    row_type = SimulateRow
    headline_key = "cost"
    own_settings = ("editor", "rounds", "draft")
    first_wait = 1  # nobody is waiting for the first response yet
    time_note = "ms is the median wait after a revision."

    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterator[Assignment]:
        editor = editor or EditorSpec(settings.editor)
        yield Assignment(arm, editor.editor, editor.name, None if settings.rounds == "all" else settings.rounds)

    def given_words(self, settings: RunSettings) -> str:
        return "corrected"

    def measures(self, comparison: Comparison) -> list[Measure]:
        typed = (
            [ByLatency(comparison.words, comparison.typing), comparison.forecast.counts] if comparison.typing else []
        )
        return [*super().measures(comparison), Consistency(comparison.words), *typed]

    def own_metrics(self, comparison: Comparison) -> list[Metric]:
        return [by_hand_metric(comparison.settings), MS_FIRST, *([KEYS_SAVED, TIME_SAVED] if comparison.typing else [])]

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [*super().metrics(comparison), CONSISTENCY]

    def count(self, row: SimulateRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        row.curve = curve(rounds, rounds.times)
        if rounds.comparison.typing:
            row.by_latency = savings_by_latency(rounds)

    def tables(self, results: Results[SimulateRow]) -> list[AnyTable]:
        settings, cost = results.settings, cost_metric(results.settings)
        columns = [
            *(SYSTEM, *with_interval(cost), p_value(cost.key, results.rows), figure(by_hand_metric(settings))),
            *(*effort_columns(results), figure(ROUNDS), figure(BLEU), KEPT, CONSISTENT, FAILED, figure(MS_MEDIAN)),
            *progress_columns(results),
        ]
        editor = "" if settings.editor == "oracle" else f", editor {settings.editor}"
        main = Table(f"{self.title(results)}{editor}, {cost_phrase(settings.cost)}", columns, [results.rows])
        if "typing" in settings.editor_provenance:  # a suggestion is no translation, so has no BLEU to follow
            shown = [column for column in columns if column.heading != BLEU.label]
            return [replace(main, columns=shown), *savings_tables(results)]
        return [main, curve_table(results, [row.curve for row in results.rows])]

    def notes(self, results: Results[SimulateRow]) -> list[str]:
        typing = Typing.of(results.settings.editor_provenance, results.settings.seed)
        return [
            "Cost is the editor's work per segment, up to the finished text.",
            "By hand is what post-editing the system's first response would have cost.",
            *(typing_notes(results, typing) if typing else ["BLEU is of the last response."]),
        ]
