"""One round, with 0 to 5 random stretches of the reference kept (Xiao et al. 2022, Table 2)."""

from collections.abc import Iterator
from dataclasses import replace

from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.editors.one_round import MAX_CONSTRAINTS, RandomConstraints
from mtloop.harness.experiments.automatic import Assignment, AutomaticExperiment
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.reports.columns import (
    CONSTRAINTS,
    FAILED,
    KEPT,
    SYSTEM,
    effort_columns,
    figure,
    p_value,
    progress_columns,
    with_interval,
)
from mtloop.harness.reports.metrics import BLEU, CHRF, MS_MEDIAN, TER
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.tables import AnyTable, Table
from mtloop.harness.store.runs import Arm, RunSettings


class Constraints(AutomaticExperiment[Row]):
    name = made_by = "constraints"
    to_reference = True
    row_type = Row
    headline_key = BLEU.key
    shows_cost = False
    step = "constraints"
    step_axis = "Constraints (stretches kept)"
    # Each number of constraints is a dialogue of its own, so nothing adds up from step to step.
    spent_axis = "{}"
    waited_axis = "Time of the response"
    p_note = "p is for {}, against the baseline with as many constraints."
    curve_notes = ("Totals are with the most constraints, and include typing them.",)
    # The seed draws the constraints. Elsewhere it moves only intervals and tests.
    must_agree = (*AutomaticExperiment.must_agree, "seed")

    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterator[Assignment]:
        for count in range(MAX_CONSTRAINTS + 1 if arm.takes_templates else 1):
            constrained = replace(arm, group=f"{count} constraints", constraints=count)
            yield Assignment(constrained, RandomConstraints(count), RandomConstraints.name, rounds=0)

    def given_words(self, settings: RunSettings) -> str:
        return "random"

    def tables(self, results: Results[Row]) -> list[AnyTable]:
        columns = [
            *(CONSTRAINTS, SYSTEM, *with_interval(BLEU, 2), p_value(BLEU.key, results.rows)),
            *(figure(CHRF, 2), figure(TER, 2), KEPT, FAILED, *with_interval(MS_MEDIAN)),
            *(*effort_columns(results), *progress_columns(results)),
        ]
        return [Table(self.title(results), columns, results.sections())]

    def condition(self, group: str) -> str:
        return f"With {group}, "
