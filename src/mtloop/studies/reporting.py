"""Reports and summaries of any run, whether it is a study or not."""

from typing import Any, cast

from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.statistics import ratio
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.keeping import kept_report
from mtloop.harness.reports.report import Report, report_runs, values_and_intervals
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import planned_dialogues


def report_of(comparison: Comparison) -> Report:
    return kept_report(comparison, _study_report if comparison.experiment == "study" else report_runs)


def summary_of(store: Store, run: Run) -> dict[str, Any]:
    stored = store.count_dialogues(run.id)
    return {
        "run": run.id,
        "name": run.name,
        "experiment": run.experiment,
        "started": f"{run.started:%Y-%m-%dT%H:%M:%SZ}",
        "finished": run.finished is not None,
        "pair": run.settings["pair"],
        "source": run.settings["source"],
        "systems": run.settings["systems"],
        "segments": run.segments,
        "dialogues": stored,
        "dialogues_planned": stored if run.experiment == "import" else _planned(store, run),
    }


def _planned(store: Store, run: Run) -> int:
    return planned_dialogues(store, run.id) if run.experiment == "study" else run.segments * len(store.arms(run.id))


def _study_report(comparison: Comparison) -> Report:
    from mtloop.studies.analysis.report import report_study  # scipy is slow to import

    report = report_study(comparison)
    for entry, row in zip(comparison.entries, report.rows, strict=True):
        _add_consistency(comparison, entry, row)
    return report


def _add_consistency(comparison: Comparison, entry: Entry, row: dict[str, Any]) -> None:
    from mtloop.studies.analysis.bootstrap import CrossedFigure
    from mtloop.studies.analysis.work import Work

    work = Work(comparison.store, entry.arm.id)
    words = work.totals(Consistency(comparison.cost.words))
    revised = words[:, 1] > 0
    figure = CrossedFigure(work.segments[revised].astype(float), words[revised], ratio, work.people[revised])
    found = values_and_intervals({"consistency": figure}, cast(int, comparison.settings["seed"]))
    row |= found | {"intervals": row["intervals"] | found["intervals"]}
