"""A study's table: a row for each condition. docs/study-data.md defines each key."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mtloop.harness.experiments.settings import Checked
from mtloop.harness.measures.costs import Cost
from mtloop.harness.measures.measure import Table
from mtloop.harness.measures.scores import Scoring
from mtloop.harness.reports.report import Report, Row, check_baseline
from mtloop.harness.statistics import Reduction, holm, mean, quantile, summed
from mtloop.harness.store.attached import attached_scores
from mtloop.harness.store.runs import Store
from mtloop.harness.words import WORD_RULES
from mtloop.studies.design.model import Condition
from mtloop.studies.results.effects import Timings, effect
from mtloop.studies.results.questionnaires import summaries
from mtloop.studies.results.resampling import crossed_interval
from mtloop.studies.results.work import Accepted, FirstAgainstAccepted, Work
from mtloop.studies.study import Study


class Reporting(Checked):
    cost: Literal["paper", "imtlab", "ksmr"] = "paper"
    baseline: str | None = None
    ter: Literal["sacrebleu", "pyter3"] = "sacrebleu"
    ignore_case: bool = False


class Measures:
    def __init__(self, study: Study, reporting: Reporting) -> None:
        provenance = study.run.provenance
        self.scores = Scoring(False, provenance["script"], reporting.ter, reporting.ignore_case).scores()
        self.cost = Cost(reporting.cost, WORD_RULES[provenance["words"]])


@dataclass(frozen=True, kw_only=True)
class StudyReport(Report):
    questionnaires: list[dict[str, Any]]


def report_study(store: Store, study: Study, **changes: Any) -> StudyReport:
    design, reporting = study.design, Reporting.of(**changes)
    check_baseline(reporting.baseline, design.systems)
    measures, attached = Measures(study, reporting), attached_scores(store, study.run.id)
    works = [Work(store, arm.id) for arm in study.arms]
    rows = [
        _row(condition, work, measures, attached, design.seed)
        for condition, work in zip(design.conditions, works, strict=True)
    ]
    _add_effects(rows, works, design.systems.index(reporting.baseline or design.systems[0]))
    return StudyReport(
        run=study.run.id,
        settings=design.model_dump(mode="json") | reporting.model_dump(),
        rows=rows,
        finished=study.run.finished is not None,
        signatures={name: one.signature for name, one in measures.scores.items()} | {"cost": measures.cost.signature},
        provenance=study.run.provenance | {"systems": {arm.system: arm.provenance for arm in study.arms}},
        questionnaires=summaries(store, study),
    )


def _row(condition: Condition, work: Work, measures: Measures, attached: dict[str, dict[int, float]], seed: int) -> Row:
    rounds = [past for dialogue in work.dialogues for past in dialogue.rounds]
    matched = [past.matched for past in rounds if past.matched is not None]
    row: Row = {
        "system": condition.name,
        "condition": condition.name,
        "task": condition.task,
        "participants": len(set(work.people)),
        "segments": len(work.dialogues),
        "failed": sum(any(past.error is not None for past in dialogue.rounds) for dialogue in work.dialogues),
        "kept": sum(matched) / len(matched) if matched else 1.0,
        **{f"scored_{name}": len(values.keys() & set(work.identities)) for name, values in attached.items()},
    }
    intervals = {}
    for name, table, reduce in _figures(condition, work, measures, attached):
        known = ~np.isnan(table).all(axis=1)
        table, people, segments = table[known], work.people[known], work.segments[known]
        row[name] = float(reduce(table, np.ones((1, len(table))))[0]) if len(table) else None
        intervals[name] = crossed_interval(table, reduce, people, segments, seed)
    return row | {"intervals": {name: interval for name, interval in intervals.items() if interval}}


def _figures(
    condition: Condition, work: Work, measures: Measures, attached: dict[str, dict[int, float]]
) -> Iterator[tuple[str, Table, Reduction]]:
    """Each with a row of numbers for each dialogue: NaN where the figure does not apply."""
    ms, waiting, dialogues = work.effort("ms"), work.effort("waiting_ms"), work.dialogues
    yield "ms_per_word", np.column_stack([ms, work.words]), _ratio
    yield "ms_per_word_without_waiting", np.column_stack([ms - waiting, work.words]), _ratio
    for name in ("keystrokes", "pauses_300", "pauses_1000", "waiting_ms", "queue_ms", "away_ms"):
        yield name, work.effort(name)[:, None], mean
    yield "cost", work.totals(measures.cost)[:, :1], mean
    yield "rounds", np.array([len(one.rounds) - 1 for one in dialogues], float)[:, None], mean
    times = np.full((len(dialogues), max((len(one.rounds) for one in dialogues), default=1)), np.nan)
    for row, dialogue in zip(times, dialogues, strict=True):
        row[1 : len(dialogue.rounds)] = [np.nan if past.ms is None else past.ms for past in dialogue.rounds[1:]]
    yield "ms_median", times, quantile(0.5)
    yield "ms_p95", times, quantile(0.95)
    ter = measures.scores["ter"]
    yield (
        "hter",
        np.where(condition.task != "scratch", work.totals(FirstAgainstAccepted(ter)), np.nan),
        summed(ter.total),
    )
    referenced = np.array([bool(one.segment.reference) for one in dialogues], bool)[:, None]
    for name, score in measures.scores.items():
        yield name, np.where(referenced, work.totals(Accepted(score)), np.nan), summed(score.total)
    for name, values in attached.items():
        yield f"score_{name}", np.array([values.get(one, np.nan) for one in work.identities], float)[:, None], mean


def _ratio(table: Table, weights: Table) -> Table:
    return np.asarray((weights @ table[:, 0]) / (weights @ table[:, 1]))


def _add_effects(rows: list[Row], works: list[Work], baseline: int) -> None:
    """For each of the two, Holm's correction is over the conditions."""
    for row in rows:
        row |= {"baseline": None if row is rows[baseline] else rows[baseline]["system"], "p": {}}
    for key, figure, waiting in (
        ("effect", "ms_per_word", True),
        ("effect_without_waiting", "ms_per_word_without_waiting", False),
    ):
        timings = [_timings(work, waiting) for work in works]
        for row, ours in zip(rows, timings, strict=True):
            row[key] = effect(ours, timings[baseline]) if row["baseline"] else None
        tested = [row for row in rows if row[key] and row[key]["p"] is not None]
        for row, corrected in zip(tested, holm([row[key]["p"] for row in tested]), strict=True):
            row["p"][figure] = row[key]["p"] = corrected


def _timings(work: Work, waiting: bool) -> Timings:
    ms = np.maximum(work.effort("ms") - work.effort("waiting_ms") * (not waiting), 1)  # a logarithm is taken
    return Timings(work.people, work.segments, np.array([row.position for row in work.efforts], float), ms / work.words)
