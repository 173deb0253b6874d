"""Figures that need no system: of stored runs, and of translations made elsewhere."""

from typing import Any

from mtloop.harness.corpus import Text
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.settings import REPORTING, Reading
from mtloop.harness.reports.report import Report, report_run
from mtloop.harness.reports.texts import score_texts
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, NoDatabaseError
from mtloop.harness.store.records import Run
from mtloop.harness.store.runs import Store
from mtloop.studies.design.people import planned_dialogues
from mtloop.studies.study import Study


def score(hypothesis: Text, reference: Text, **settings: Any) -> Report:
    """BLEU, chrF and TER, in one row. Nothing is stored."""
    return score_texts(hypothesis, reference, Reading.of(**settings))


def report(run: int | str | None = None, *, db: Location = DEFAULT_DATABASE, **changes: Any) -> Report:
    """The rows of a stored run, by default the latest. `changes` may be to cost, ter, ignore_case and baseline."""
    if fixed := sorted(changes.keys() - REPORTING):
        raise InputError(f"A report cannot change {fixed[0]}: it takes only {', '.join(sorted(REPORTING))}.")
    with Store(db) as store:
        found = store.run(run)
        if found.experiment != "study":
            return report_run(store, found, **changes)
        from mtloop.studies.results.report import report_study  # scipy is slow to import

        return report_study(store, Study.open(store, found.id), **changes)


def runs(*, db: Location = DEFAULT_DATABASE) -> list[dict[str, Any]]:
    """A row for each stored run, oldest first."""
    try:
        with Store(db) as store:
            return [_summary(store, run) for run in store.runs()]
    except NoDatabaseError:
        return []


def _summary(store: Store, run: Run) -> dict[str, Any]:
    return {
        "run": run.id,
        "experiment": run.experiment,
        "started": f"{run.started:%Y-%m-%dT%H:%M:%SZ}",
        "finished": run.finished is not None,
        "pair": run.settings["pair"],
        "source": run.settings["source"],
        "systems": run.settings["systems"],
        "segments": run.segments,
        "dialogues": store.count_dialogues(run.id),
        "dialogues_planned": (
            planned_dialogues(store, run.id) if run.experiment == "study" else run.segments * len(store.arms(run.id))
        ),
    }
