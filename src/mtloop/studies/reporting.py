"""Reports and summaries of any run, whether it is a study or not."""

from typing import Any

from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.keeping import kept_report
from mtloop.harness.reports.report import Report, report_runs
from mtloop.harness.store.records import Run
from mtloop.harness.store.runs import Store
from mtloop.studies.design.people import planned_dialogues


def report_of(comparison: Comparison) -> Report:
    return kept_report(comparison, _study_report if comparison.experiment == "study" else report_runs)


def summary_of(store: Store, run: Run) -> dict[str, Any]:
    is_study = run.experiment == "study"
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
        "dialogues": store.count_dialogues(run.id),
        "dialogues_planned": planned_dialogues(store, run.id) if is_study else run.segments * len(store.arms(run.id)),
    }


def _study_report(comparison: Comparison) -> Report:
    from mtloop.studies.results.report import report_study  # scipy is slow to import

    return report_study(comparison)
