"""A study's table: a row for each condition. docs/reference/study-data.md defines each key."""

import numpy as np

from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.report import Report, Row, record_p, report_with, values_and_intervals
from mtloop.studies.analysis.bootstrap import crossed_p
from mtloop.studies.analysis.effects import Timings, effect
from mtloop.studies.analysis.figures import figures_of
from mtloop.studies.analysis.people import outliers
from mtloop.studies.analysis.questionnaires import summaries
from mtloop.studies.analysis.work import Work
from mtloop.studies.design.design import Condition
from mtloop.studies.study import Study

_EFFECTS = {"effect": "ms_per_word", "effect_without_waiting": "ms_per_word_without_waiting"}


def report_study(comparison: Comparison) -> Report:
    store, entries = comparison.store, comparison.entries
    study = Study.open(store, comparison.runs[0].id)
    conditions, attached, seed = study.design.conditions, comparison.attached(), study.design.seed
    works = [Work(store, entry.arm.id) for entry in entries]
    figures = [figures_of(condition, work, comparison) for condition, work in zip(conditions, works, strict=True)]
    flagged = outliers(study, works)
    baseline = entries.index(comparison.baseline())
    rows: list[Row] = [
        entry.identity
        | _counts(condition, work, attached)
        | {"outliers": sum(row["condition"] == condition.name for row in flagged)}
        | values_and_intervals(its_figures, seed)
        | {"group": "", "baseline": None if entry is entries[baseline] else entries[baseline].label, "p": {}}
        for entry, condition, work, its_figures in zip(entries, conditions, works, figures, strict=True)
    ]
    others = [index for index in range(len(rows)) if index != baseline]
    for name, theirs in figures[baseline].items():
        if name not in _EFFECTS.values():
            record_p(name, [(rows[index], crossed_p(figures[index][name], theirs, seed)) for index in others])
    _add_effects(rows, works, baseline)
    return report_with(comparison, rows, summaries(store, study))


def _counts(condition: Condition, work: Work, attached: dict[str, dict[int, float]]) -> Row:
    rounds = [past for dialogue in work.dialogues for past in dialogue.rounds]
    matched = [past.matched for past in rounds if past.matched is not None]
    return {
        "condition": condition.name,
        "task": condition.task,
        "participants": len(set(work.people)),
        "segments": len(work.dialogues),
        "failed": sum(any(past.error is not None for past in dialogue.rounds) for dialogue in work.dialogues),
        "kept": sum(matched) / len(matched) if matched else 1.0,
        **{f"scored_{name}": len(values.keys() & set(work.identities)) for name, values in attached.items()},
    }


def _add_effects(rows: list[Row], works: list[Work], baseline: int) -> None:
    for key, figure in _EFFECTS.items():
        timings = [_timings(work, waiting=key == "effect") for work in works]
        for row, ours in zip(rows, timings, strict=True):
            row[key] = effect(ours, timings[baseline]) if row["baseline"] else None
        tested = [row for row in rows if row[key]]
        record_p(figure, [(row, row[key]["p"]) for row in tested])
        for row in tested:
            row[key]["p"] = row["p"].get(figure)


def _timings(work: Work, waiting: bool) -> Timings:
    ms = np.maximum(work.effort("ms") - work.effort("waiting_ms") * (not waiting), 1)  # a logarithm is taken
    return Timings(work.people, work.segments, np.array([row.position for row in work.efforts], float), ms / work.words)
