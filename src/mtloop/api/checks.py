"""Sets the forecast of time beside people's clock: for one timed run, or for those of an experiment file."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from mtloop.api.effort import fit_effort
from mtloop.api.imports import import_timed
from mtloop.api.keywords import checked_keywords
from mtloop.catalogue import experiment_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.data.export import make_folder
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.reports.comparison import Effort
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.checking.check import ForecastCheck, check_forecast
from mtloop.studies.checking.held_out import CheckEntry, TimedEntry, check_entries, gathered
from mtloop.studies.study import is_timed

log = logging.getLogger(__name__)


@checked_keywords()
def check_effort(
    run: int | str | None = None,
    *,
    effort: Effort = None,
    pool: Sequence[str] | None = None,
    cap: str | None = None,
    exclude: str | None = None,
    seed: int = 0,
    db: Location = DEFAULT_DATABASE,
) -> ForecastCheck:
    """Set the forecast of time beside a timed run: by condition in `rows`, and in `sentences` and `engines`.

    `pool`, `cap` and `exclude` are those of `report`, by default the run's.

    Args:
        run: A study or imported times. By default the latest of those.
        effort: The rates to check, from `fit_effort`. By default the shipped ones.
        seed: Of the references that are drawn, and of the intervals and halves.
        db: The SQLite file or PostgreSQL URL that stores the run.
    """
    seed, given = Reading.of(seed=seed).seed, {"pool": pool, "cap": cap, "exclude": exclude}
    with Store(db) as store:
        timed = [one for one in store.runs() if is_timed(one)]
        found = timed[-1] if run is None and timed else store.run(run)
        if not is_timed(found):
            raise InputError(
                f"Run {found.id} is of {found.experiment}, which has no people's times: "
                "name a study, or bring times in with `mtloop import timed`."
            )
        changes = {key: value for key, value in given.items() if value is not None}
        return check_forecast(experiment_of(found).comparison(store, [found], "paper", effort=effort, **changes), seed)


def planned_checks(
    timed: Sequence[Json], checks: Sequence[Json], folder: Path, db: Location, seed: int
) -> Callable[[], Sequence[Report]]:
    """Of an experiment file. What is returned does the work, and writes the fitted rates to `folder`."""
    imports, entries = [TimedEntry.of(**one) for one in timed], [CheckEntry.of(**one) for one in checks]
    check_entries(imports, entries)
    seed = Reading.of(seed=seed).seed

    def imported(entry: TimedEntry) -> Report:
        report = import_timed(**entry.model_dump(exclude={"name"}), db=db)
        with Store(db) as store:
            store.name_run(store.run(report.run).id, entry.name)
        return report

    def checked(entry: CheckEntry, runs: dict[str, int]) -> ForecastCheck:
        rates = folder / f"{'+'.join(entry.fit)}.json" if entry.fit else None
        if rates:
            make_folder(folder)
            fit_effort(rates, run=[runs[name] for name in entry.fit], fresh=True, seed=seed, db=db)
        log.info("Checking %s, run %d, with the rates of %s.", entry.run, runs[entry.run], rates or "mtloop")
        # Times that were stored before keep the pools and rule of that import, so the file's are given again.
        rules = next(one for one in imports if one.name == entry.run).model_dump(include={"pool", "cap", "exclude"})
        return check_effort(runs[entry.run], effort=rates, seed=seed, db=db, **rules)

    def carry_out() -> Sequence[Report]:
        reports = {entry.name: imported(entry) for entry in imports}
        runs = {name: report.run or 0 for name, report in reports.items()}
        return [gathered([(one, checked(one, runs)) for one in entries])] if entries else list(reports.values())

    return carry_out
