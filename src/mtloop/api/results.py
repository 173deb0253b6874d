"""Figures that need no system: of stored runs, and of translations made elsewhere."""

from collections.abc import Sequence
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.testset import Columns, Data, Text
from mtloop.harness.experiments.settings import REPORTING, Reading
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.matching import Matches
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.texts import score_texts
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, NoDatabaseError, check_usable
from mtloop.harness.store.runs import Store
from mtloop.studies.reporting import report_of, summary_of

Runs = int | str | Sequence[int | str] | None


def score(
    hypothesis: Text,
    reference: Text | None = None,
    *,
    data: Data | None = None,
    columns: Columns | None = None,
    **settings: Any,
) -> Report:
    """BLEU, chrF and TER, in one row. Nothing is stored."""
    return score_texts(hypothesis, reference, data, columns, Reading.of(**settings))


def report(
    run: Runs = None,
    *,
    db: Location = DEFAULT_DATABASE,
    against: int | str | None = None,
    match: Matches = (),
    **changes: Any,
) -> Report:
    """The rows of a stored run, by default the latest, or of several on the same data.

    `changes` may be to cost, ter, ignore_case and baseline. `against` sets a simulated run beside a run of people,
    and `match` says which of its systems stand for which of theirs.
    """
    if match and against is None:
        raise InputError("--match pairs the systems of two runs: give --against, or leave it out.")
    with Store(db) as store:
        if against is not None:
            return _agreement(store, run, against, match, changes)
        return report_of(comparison_of(store, run, **changes))


def runs(*, db: Location = DEFAULT_DATABASE) -> list[dict[str, Any]]:
    """A row for each stored run, oldest first."""
    try:
        with Store(db) as store:
            return [summary_of(store, run) for run in store.runs()]
    except NoDatabaseError:
        return []


def comparison_of(store: Store, run: Runs, **changes: Any) -> Comparison:
    if fixed := sorted(changes.keys() - REPORTING):
        raise InputError(f"A report cannot change {fixed[0]}: it takes only {', '.join(sorted(REPORTING))}.")
    named: Sequence[int | str | None] = [run] if run is None or isinstance(run, int | str) else list(run) or [None]
    return Comparison(store, list({found.id: found for found in map(store.run, named)}.values()), **changes)


def _agreement(store: Store, run: Runs, against: int | str, match: Matches, changes: dict[str, Any]) -> Report:
    from mtloop.harness.reports.agreement import agreement_of  # scipy is slow to import

    if fixed := sorted(changes.keys() - {"cost"}):
        raise InputError(f"--against compares costs alone: leave out --{fixed[0].replace('_', '-')}.")
    both = [*comparison_of(store, run).runs, store.run(against)]
    both.sort(key=lambda one: one.experiment != "simulate")
    if [one.experiment for one in both] not in (["simulate", "import"], ["simulate", "study"]):
        found = ", ".join(f"run {one.id} is of {one.experiment}" for one in both)
        raise InputError(f"--against takes one run of simulate and one import or study, but {found}: name two such.")
    # Only IMTLab's own cost needs nothing that its logs leave out.
    cost = changes.get("cost", "imtlab" if both[1].experiment == "import" else both[0].settings["cost"])
    simulated, people = (Comparison(store, [one], cost=cost) for one in both)
    return agreement_of(simulated, people, match)


def open_dashboard(db: str | None, host: str, port: int) -> None:
    """The default database may be yet to come. One that is named must be there, as its name may be mistyped."""
    check_usable(db or DEFAULT_DATABASE, must_exist=db is not None)
    from mtloop.dashboards.launching import launch

    launch(db or DEFAULT_DATABASE, host, port)
