"""One round, from real drafts and their post-edits (Xiao et al. 2022, Table 3, and the WMT post-editing tasks)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.editors.one_round import Replayed
from mtloop.harness.experiments.automatic import GIVEN_WORDS, Assignment, AutomaticExperiment
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.post_editing import OPERATIONS, PostEditing
from mtloop.harness.reports.columns import (
    FAILED,
    GIVEN,
    KEPT,
    SYSTEM,
    effort_columns,
    figure,
    p_value,
    progress_columns,
    with_interval,
)
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import BLEU, MS_MEDIAN, TER
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.tables import AnyTable, Column, Table, number, text
from mtloop.harness.store.runs import Arm, RunSettings


class ReplayRow(Row):
    modified: int  # segments, against the draft
    improved: int
    worsened: int
    precision: float | None
    edits_made: dict[str, int]  # TER's, by kind
    edits_left: dict[str, int]
    templates_empty: int | None
    templates_without_blank: int | None


class Replay(AutomaticExperiment[ReplayRow]):
    name = made_by = "replay"
    row_type = ReplayRow
    headline_key = TER.key
    shows_cost = False
    own_settings = ("keep", "draft")
    needs_drafts = True
    p_note = "p is for {}. Systems that were given words of the reference are tested only against each other."

    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterator[Assignment]:
        grouped = replace(arm, group=GIVEN_WORDS if arm.takes_templates else "")
        yield Assignment(grouped, Replayed(settings.keep), Replayed.name, rounds=0)

    def given_words(self, settings: RunSettings) -> str:
        return str(settings.keep)

    def measures(self, comparison: Comparison) -> list[Measure]:
        return [*super().measures(comparison), PostEditing(comparison.scores["ter"])]

    def count(self, row: ReplayRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        totals = rounds.measure(PostEditing(rounds.comparison.scores["ter"]))[rounds.last].sum(axis=0)
        row.modified, row.improved, row.worsened, *edits = map(int, totals)
        row.precision = row.improved / row.modified if row.modified else None
        row.edits_made = dict(zip(OPERATIONS, edits[: len(OPERATIONS)], strict=True))
        row.edits_left = dict(zip(OPERATIONS, edits[len(OPERATIONS) :], strict=True))
        kept, blanks, sent = (
            rounds.kept_parts[rounds.first],
            rounds.blanks[rounds.first],
            rounds.entry.arm.takes_templates,
        )
        row.templates_empty = int((kept == 0).sum()) if sent else None
        row.templates_without_blank = int(((kept > 0) & (blanks == 0)).sum()) if sent else None

    def tables(self, results: Results[ReplayRow]) -> list[AnyTable]:
        scores = [
            *(SYSTEM, GIVEN, *with_interval(TER, 2), p_value(TER.key, results.rows), *with_interval(BLEU, 2)),
            *(KEPT, FAILED, figure(MS_MEDIAN), *progress_columns(results), *effort_columns(results)),
        ]
        changes: list[Column[ReplayRow]] = [
            SYSTEM,
            number("Modified", lambda row: row.modified),
            number("Improved", lambda row: row.improved),
            number("Worsened", lambda row: row.worsened),
            number("Precision", lambda row: row.precision, 2),
            number("Empty templates", lambda row: row.templates_empty),
            number("No blank", lambda row: row.templates_without_blank),
        ]
        return [
            Table(self.title(results), scores, results.sections()),
            Table("Segments, against the draft", changes, results.sections()),
            _edits_table(results),
        ]


class _Edits(NamedTuple):
    label: str
    which: str
    by_kind: dict[str, int]


def _edits_table(results: Results[ReplayRow]) -> Table[_Edits]:
    def of_kind(kind: str) -> Column[_Edits]:
        return number(kind.title(), lambda line: line.by_kind[kind])

    names: list[Column[_Edits]] = [text("System", lambda line: line.label), text("Edits", lambda line: line.which)]
    made = [_Edits(row.label, "made to the draft", row.edits_made) for row in results.rows]
    left = [_Edits(row.label, "left to make", row.edits_left) for row in results.rows]
    return Table("TER's edits", [*names, *map(of_kind, OPERATIONS)], [made, left])
