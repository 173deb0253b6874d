"""Every kind of run, by the name that the store has for it. A new experiment gets its line here."""

from collections.abc import Sequence
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.experiments.experiment_files import AUTOMATIC
from mtloop.harness.experiments.imported_logs import ImportedLogs
from mtloop.harness.experiments.templates import Templates
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Layout
from mtloop.harness.store.cache import stage_of
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.experiment import StudyExperiment
from mtloop.studies.analysis.timed import TimedExperiment
from mtloop.studies.checking.tables import CHECK_LAYOUTS
from mtloop.studies.study import is_timed

# Of two runs, the experiment that stands later says whether they can be compared.
_EXPERIMENTS: tuple[Experiment[Any], ...] = (
    *AUTOMATIC,
    Templates(),
    ImportedLogs(),
    StudyExperiment(),
    TimedExperiment(),
)
EXPERIMENTS = {experiment.name: experiment for experiment in _EXPERIMENTS}


def experiment_of(run: Run) -> Experiment[Any]:
    if run.experiment not in EXPERIMENTS:
        raise InputError(f"Run {run.id} is of {run.experiment!r:.40}, which this mtloop lacks: upgrade mtloop.")
    return EXPERIMENTS[run.experiment]


def layout_of(report: Report) -> Layout:
    """Of a stored run's report, or of a check of the forecast."""
    name = report.settings["experiment"]
    return CHECK_LAYOUTS[name](report) if name in CHECK_LAYOUTS else EXPERIMENTS[name].layout(report)


def why_incomparable(ours: Run, theirs: Run) -> str | None:
    return max(map(experiment_of, (ours, theirs)), key=_EXPERIMENTS.index).why_incomparable(ours, theirs)


def check_comparable(runs: Sequence[Run]) -> None:
    for other in runs[1:]:
        if reason := why_incomparable(runs[0], other):
            raise InputError(f"Runs {runs[0].id} and {other.id} cannot be compared, as {reason}: report each alone.")


def check_of_people(run: Run, remedy: str) -> None:
    if not experiment_of(run).of_people:
        raise InputError(f"Run {run.id} is of {run.experiment}, not of people: {remedy}.")


def check_timed(run: Run, option: str) -> None:
    if not is_timed(run):
        raise InputError(
            f"{option} is for a study or imported times, and run {run.id} is of {run.experiment}: leave it out."
        )


def summary_of(store: Store, run: Run) -> Json:
    """A row of `mtloop runs`."""
    return {
        "run": run.id,
        "name": run.name,
        "experiment": run.experiment,
        "started": f"{run.started:%Y-%m-%dT%H:%M:%SZ}",
        "finished": run.finished is not None,
        "stage": stage_of(store, run),
        "pair": run.settings.pair,
        "source": run.settings.source,
        "systems": run.settings.systems,
        "segments": run.segments,
        "dialogues": store.count_dialogues(run.id),
        "dialogues_planned": experiment_of(run).planned_dialogues(store, run),
    }
