"""A study as an experiment: a row for each condition (Xiao et al. 2022, Table 4).

docs/reference/study-data.md defines each key.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.measures.statistics import Floats, summed
from mtloop.harness.reports.breakdown import SegmentTraits, segment_means
from mtloop.harness.reports.columns import (
    CONSISTENT,
    FAILED,
    SEGMENTS,
    cost_phrase,
    figure,
    p_value,
    spelled_p,
    with_interval,
)
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.experiment import Experiment, attached_metrics, count_attached, count_outcomes
from mtloop.harness.reports.metrics import (
    BLEU,
    CONSISTENCY,
    MS_MEDIAN,
    MS_P95,
    ROUNDS,
    SCORES,
    Metric,
    cost_metric,
    mean_of,
)
from mtloop.harness.reports.report import Report, Results, Row, record_p
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.harness.reports.tables import AnyTable, Column, Table, count, number, text
from mtloop.harness.reports.verdict import Finding, sureness
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import planned_dialogues
from mtloop.studies.analysis import exports
from mtloop.studies.analysis.bootstrap import crossed_p
from mtloop.studies.analysis.effects import Effect, Timings, effect
from mtloop.studies.analysis.people import outliers
from mtloop.studies.analysis.questionnaires import summaries
from mtloop.studies.analysis.work import Work, works_of
from mtloop.studies.design.design import Design
from mtloop.studies.study import Study

_PLAINEST_FIRST = ("post-edit", "interactive", "scratch")


def _of_work(values: Callable[[Work], Values]) -> Callable[[Rounds], Values]:
    def checked(rounds: Rounds) -> Values:
        assert isinstance(rounds, Work)
        return values(rounds)

    return checked


def _ms(work: Work, waiting: bool) -> Floats:
    return np.asarray(work.effort("ms") - work.effort("waiting_ms") * (not waiting))


def _speed(key: str, waiting: bool) -> Metric:
    def over_words(table: Floats, weights: Floats) -> Floats:
        return np.asarray((weights @ table[:, 0]) / (weights @ table[:, 1]))

    values = _of_work(lambda work: Values(np.column_stack([_ms(work, waiting), work.words]), over_words))
    return Metric(key=key, label="ms/word", noun="time", values=values, unit="ms per source word", digits=0)


def _logged(key: str, label: str, digits: int, noun: str = "") -> Metric:
    values = _of_work(lambda work: mean_of(work.effort(key)))
    return Metric(key=key, label=label, noun=noun, values=values, unit="per segment", digits=digits)


SPEED = _speed("ms_per_word", waiting=True)
_SPEED_WITHOUT_WAITING = _speed("ms_per_word_without_waiting", waiting=False)
_KEYSTROKES = _logged("keystrokes", "Keys", 1, noun="keystroke count")
_SHORT_PAUSES = _logged("pauses_300", "Pauses of 300 ms", 1)
_LONG_PAUSES = _logged("pauses_1000", "of 1,000 ms", 1)
_WAITING = _logged("waiting_ms", "Waiting ms", 0)
_QUEUE = _logged("queue_ms", "In queue", 0)
_AWAY = _logged("away_ms", "Away ms", 0)
_HTER = Metric(
    key="hter",
    label="HTER",
    values=_of_work(lambda work: Values(work.first_edits(), summed(work.comparison.scores["ter"].total))),
    unit="edits per 100 words",
    digits=1,
)


class StudyRow(Row):
    condition: str
    task: str
    participants: int
    outliers: int
    effect: Effect | None  # on time, against the baseline
    effect_without_waiting: Effect | None


class StudyExperiment(Experiment[StudyRow]):
    name = "study"
    made_by = "study create"
    row_type = StudyRow
    headline_key = SPEED.key
    of_people = True
    first_wait = 1
    draft_quality = "Draft's HTER"  # a study may have no references
    lowest_p = 0.0  # its tests are t tests, which have no floor
    time_note = ""
    unfinished_note = "Not everyone has finished."

    def rounds(self, comparison: Comparison, entry: Entry) -> Work:
        return Work(comparison, entry, _design(comparison).conditions[comparison.entries.index(entry)])

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [
            *(SPEED, _SPEED_WITHOUT_WAITING, _KEYSTROKES, _SHORT_PAUSES, _LONG_PAUSES, _WAITING, _QUEUE, _AWAY),
            *(cost_metric(comparison.settings), ROUNDS, MS_MEDIAN, MS_P95, _HTER, *SCORES),
            *attached_metrics(comparison),
        ]

    def count(self, row: StudyRow, rounds: Rounds) -> None:
        assert isinstance(rounds, Work)
        row.condition, row.task, row.participants = (
            rounds.condition.name,
            rounds.condition.task,
            len(set(rounds.people)),
        )
        count_outcomes(row, rounds, len(rounds), kept_if_none_checked=1.0)
        count_attached(row, rounds)

    def make_report(self, comparison: Comparison) -> Report:
        """People vary as well as segments, so both are resampled, and time has a mixed model."""
        works, metrics, seed = works_of(comparison), self.metrics(comparison), comparison.settings.seed
        figures = [{metric.key: work.figure(metric.values(work)) for metric in metrics} for work in works]
        baseline, flagged = comparison.entries.index(comparison.baseline()), outliers(works)
        rows = [StudyRow.of(work.entry.identity) for work in works]
        for row, work, its_figures in zip(rows, works, figures, strict=True):
            self.count(row, work)
            row.outliers = sum(outlier.condition == row.condition for outlier in flagged)
            row.record_figures(its_figures, seed)
            row.group, row.baseline, row.p = "", None if row is rows[baseline] else rows[baseline].label, {}
        others = [(row, its_figures) for row, its_figures in zip(rows, figures, strict=True) if row.baseline]
        for key in (metric.key for metric in metrics if metric not in (SPEED, _SPEED_WITHOUT_WAITING)):
            record_p(key, [(row, crossed_p(ours[key], figures[baseline][key], seed)) for row, ours in others])
        counted = _effects(rows, works, works[baseline], SPEED, waiting=True)
        left_out = _effects(rows, works, works[baseline], _SPEED_WITHOUT_WAITING, waiting=False)
        for row, work, row.effect, row.effect_without_waiting in zip(rows, works, counted, left_out, strict=True):
            row.record_figures({CONSISTENCY.key: work.figure(CONSISTENCY.values(work))}, seed)
        return comparison.report(rows, summaries(comparison.store, Study.open(comparison.store, comparison.run.id)))

    def tables(self, results: Results[StudyRow]) -> list[AnyTable]:
        settings, rows, cost = results.settings, results.rows, cost_metric(results.settings)
        condition: Column[StudyRow] = text("Condition", lambda row: row.condition)

        def tested(metric: Metric) -> list[Column[Row]]:
            return [*with_interval(metric), p_value(metric.key, rows, self.lowest_p)]

        time: list[Column[StudyRow]] = [
            condition,
            number("People", lambda row: row.participants),
            *(SEGMENTS, *with_interval(SPEED), figure(_WAITING), figure(_QUEUE)),
            count("Outliers", lambda row: row.outliers),
        ]
        typing: list[Column[StudyRow]] = [condition, *tested(_KEYSTROKES), figure(_SHORT_PAUSES), figure(_LONG_PAUSES)]
        edits: list[Column[StudyRow]] = [
            condition,
            *(*tested(cost), figure(ROUNDS, 2), figure(MS_MEDIAN, heading="System ms")),
            *(*with_interval(_HTER), *tested(BLEU), CONSISTENT, FAILED),
        ]
        return [
            Table(f"Run {results.run}: study, {settings.pair}, {settings.title}", time, [rows]),
            Table("Keystrokes and pauses", typing, [rows]),
            Table(f"Edits and quality, {cost_phrase(settings.cost)}", edits, [rows], backs_verdict=True),
            *_effects_table([row for row in rows if row.baseline]),
            *_questionnaires_table([summary for summary in results.questionnaires if summary["answers"]]),
        ]

    def notes(self, results: Results[StudyRow]) -> list[str]:
        return [
            "ms/word is per source word. Keys, pauses, waiting, cost and rounds are means per segment.",
            "HTER is of the first response against the accepted text, and BLEU of that text against the reference.",
        ]

    def closing_notes(self, results: Results[StudyRow]) -> Iterator[str]:
        if any(row.outliers for row in results.rows):
            yield "Outliers are times far from a person's usual. They count: the dashboard lists them."

    def criteria(self, results: Results[StudyRow]) -> list[Metric]:
        cost, bleu, chrf, ter, *attached = super().criteria(results)
        return [SPEED, cost, bleu, chrf, ter, _KEYSTROKES, *attached]

    def finding(self, baseline: StudyRow, tested: Sequence[StudyRow], metric: Metric) -> Finding:
        if metric is not SPEED:
            return super().finding(baseline, tested, metric)
        rival, found = min(
            ((row, row.effect) for row in tested if row.effect), key=lambda pair: pair[1]["percent"] or 0
        )
        percent, (low, high) = found["percent"] or 0, found["interval"] or (0, 0)
        change = f"{abs(percent):.0f}% {'less' if percent < 0 else 'more'} time than {baseline.label}"
        sure = sureness(rival.p[SPEED.key])
        return Finding(rival, f"{rival.label} takes {change} (95%: {low:+.0f}% to {high:+.0f}%), {sure}")

    def traits(self, comparison: Comparison) -> SegmentTraits:
        hters = [work.figure(_HTER.values(work)) for work in works_of(comparison)]
        edits, lengths = np.concatenate([one.table for one in hters]).T
        drafted = np.concatenate([one.segments for one in hters])
        known = dict(zip(*segment_means(drafted, 100 * edits / np.maximum(lengths, 1)), strict=True))
        study = Study.open(comparison.store, comparison.run.id)
        positions = [position for block in study.design.blocks for position in block]
        columns = [
            (at, study.run.words.source_words(study.segments[at].source), known.get(at, np.nan)) for at in positions
        ]
        return SegmentTraits(*np.array(columns, float).T)

    def draft_note(self, comparison: Comparison) -> str:
        return ""

    def plainness(self, entry: Entry, row: StudyRow) -> tuple[int, ...]:
        return (_PLAINEST_FIRST.index(row.task),)

    def post_editing_cost(self, rounds: Rounds, row: StudyRow) -> float | None:
        if row.task != "post-edit":
            return super().post_editing_cost(rounds, row)
        return float(cost_metric(rounds.comparison.settings).values(rounds).table.mean())

    def final_bleu(self, row: StudyRow) -> float | None:
        return row.value(BLEU.key)

    def why_incomparable(self, ours: Run, theirs: Run) -> str:
        return "a study is compared only within itself"

    def command(self, run: Run) -> str:
        return shlex.join(["mtloop", *self.made_by.split(), run.settings.source])

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return planned_dialogues(store, run.id)

    def named_systems(self, comparison: Comparison) -> list[str]:
        """To post-edit an interactive system's first response is not to work with that system."""
        return [
            (condition.system or "") if (condition.task == "interactive") == entry.arm.takes_templates else ""
            for entry, condition in zip(comparison.entries, _design(comparison).conditions, strict=True)
        ]

    def scored_text(self, dialogue: Dialogue) -> str:
        return dialogue.closing.text

    def dialogue_records(self, comparison: Comparison) -> list[Json]:
        return [
            dict.fromkeys(("system", "label"), one["condition"])
            | {"cost": one[f"cost_{comparison.settings.cost}"]}
            | one
            for one in exports.by_segment(comparison)
        ]

    def texts(self, comparison: Comparison) -> Iterator[tuple[str, Sequence[str | None]]]:
        records = exports.by_segment(comparison)
        for name in ("item", "source", "reference", "translation"):
            if any(lines := [record[name] for record in records]):
                yield name, lines


def _design(comparison: Comparison) -> Design:
    return Design.of(**comparison.run.settings.json)


def _effects(
    rows: Sequence[StudyRow], works: Sequence[Work], baseline: Work, speed: Metric, waiting: bool
) -> list[Effect | None]:
    """One for each row. Their p is corrected, and recorded as that of `speed` too."""

    def timings(work: Work) -> Timings:
        ms = np.maximum(_ms(work, waiting), 1)  # a logarithm is taken
        positions = np.array([effort.position for effort in work.efforts], float)
        return Timings(work.people, work.segments.astype(np.intp), positions, ms / work.words)

    found = [None if work is baseline else effect(timings(work), timings(baseline)) for work in works]
    tested = [(row, one) for row, one in zip(rows, found, strict=True) if one]
    record_p(speed.key, [(row, one["p"]) for row, one in tested])
    for row, one in tested:
        one["p"] = row.p.get(speed.key)
    return found


class _EffectLine(NamedTuple):
    condition: str
    waiting: str
    effect: Effect


def _effects_table(rows: Sequence[StudyRow]) -> list[Table[_EffectLine]]:
    def percent(value: float | None) -> str:
        return "" if value is None else f"{value:+.1f}%"

    columns: list[Column[_EffectLine]] = [
        text("Condition", lambda line: line.condition),
        text("Waiting", lambda line: line.waiting),
        Column("Time", lambda line: percent(line.effect["percent"])),
        Column("95%", lambda line: " to ".join(map(percent, line.effect["interval"] or ()))),
        Column("p", lambda line: spelled_p(line.effect["p"])),
        number("People", lambda line: line.effect["participants"]),
        text("", lambda line: line.effect["note"]),
    ]
    sections = [
        [_EffectLine(row.condition, "counted", row.effect) for row in rows if row.effect],
        [_EffectLine(row.condition, "left out", one) for row in rows if (one := row.effect_without_waiting)],
    ]
    titles = [f"Effect on time against {row.baseline}, from a mixed model" for row in rows[:1]]
    return [Table(title, columns, sections, backs_verdict=True) for title in titles]


def _questionnaires_table(answered: Sequence[Json]) -> list[Table[Json]]:
    columns: list[Column[Json]] = [
        text("Question", lambda line: line["question"]),
        text("Asked", lambda line: line["asked"]),
        text("Condition", lambda line: line["condition"]),
        number("Answers", lambda line: line["answers"]),
        number("Mean", lambda line: line["mean"], 2),
        text("Counts", lambda line: "; ".join(f"{option}: {n}" for option, n in line["counts"].items())),
    ]
    return [Table("Questionnaires", columns, [answered])] if answered else []
