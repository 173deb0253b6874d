"""Figures that need no system: reports of stored runs, and scores of translations made elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from mtloop.api.keywords import checked_keywords
from mtloop.catalogue import check_comparable, check_timed, experiment_of, summary_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.tags import Tags
from mtloop.harness.data.testset import Columns, Data, References, Text
from mtloop.harness.experiments.agreement import Matches, Side, agreement_layout, agreement_of
from mtloop.harness.experiments.plan import without_ter
from mtloop.harness.experiments.score import score_texts
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.measures.costs import CostChoice, cost_of_signature, load_cost
from mtloop.harness.plugins.scorers import Metrics, load_metrics
from mtloop.harness.reports import records
from mtloop.harness.reports.comparison import OF_TIMES, Comparison, Effort, ReportSettings, TerName
from mtloop.harness.reports.own_measures import attach_metrics
from mtloop.harness.reports.report import Report, Results, database_of, flat_rows, laid_out_by
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, NoDatabaseError, check_usable
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.rows import StudyRow
from mtloop.studies.analysis.tables import person_records

if TYPE_CHECKING:
    from pandas import DataFrame

Runs = int | str | Sequence[int | str] | None
_AS_STORED: Any = ...  # None is a value, as in baseline=None


def _cannot_change(key: str) -> str:
    return (
        f"A report cannot change {key}: it takes only {', '.join(sorted([*ReportSettings.model_fields, 'metrics']))}."
    )


@checked_keywords()
def score(
    hypothesis: Text,
    reference: References | None = None,
    *,
    data: Data | None = None,
    columns: Columns | None = None,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
    metrics: Metrics = (),
) -> Report:
    """Give BLEU, chrF and TER of translations, in one row. Nothing is stored.

    The other arguments are those of `simulate`.

    Args:
        hypothesis: A file with one translation a line, or a list of them.
        metrics: Your own. They are given empty sources, unless the texts come from `data`.
    """
    reading = Reading.of(
        pair=pair,
        tokenized=tokenized,
        tags=tags,
        encoding=encoding,
        limit=limit,
        seed=seed,
        ter=ter,
        ignore_case=ignore_case,
    )
    return score_texts(hypothesis, reference, data, columns, reading, load_metrics(metrics))


@checked_keywords(_cannot_change)
def report(
    run: Runs | Report = None,
    *,
    db: Location = DEFAULT_DATABASE,
    against: int | str | None = None,
    match: Matches = (),
    cost: CostChoice | None = None,
    metrics: Metrics = (),
    effort: Effort = _AS_STORED,
    latency: float | None = _AS_STORED,
    ter: TerName | None = None,
    ignore_case: bool | None = None,
    baseline: str | None = _AS_STORED,
    pool: Sequence[str] | None = None,
    cap: str | None = None,
    exclude: str | None = None,
) -> Report:
    """Report a stored run again.

    `cost`, `effort`, `latency`, `ter`, `ignore_case` and `baseline` are those of `simulate`, by default the run's.

    Args:
        run: Its number, those of several runs on the same data, or an earlier report. By default the latest.
        db: The SQLite file or PostgreSQL URL that stores it.
        against: A run of people, to set a simulated run beside.
        match: With `against`, the people's system for each simulated one, such as {"lcd": "dba"}.
        metrics: Your own, to score the run with. Their values are stored.
        pool: For a study or imported times, conditions to report as one, such as ["mt=google,deepl"].
        cap: A limit that longer times are cut to: "10m" for a segment, "30s/word", or "5x" the usual.
        exclude: Such a limit, over which times are left out. "none" undoes the run's own rule, or its pools.
    """
    changes = _changes(cost, metrics, effort, latency, ter, ignore_case, baseline, pool=pool, cap=cap, exclude=exclude)
    if against is not None:
        return _agreement(run, db, against, match, changes)
    if match:
        raise InputError("--match pairs the systems of two runs: give --against, or leave it out.")
    with compared(run, db, **changes) as comparison:
        return report_of(comparison)


def runs(*, db: Location = DEFAULT_DATABASE) -> list[dict[str, Any]]:
    """List the runs that `db` stores, oldest first, with how far each has got."""
    try:
        with Store(db) as store:
            return [summary_of(store, run) for run in store.runs()]
    except NoDatabaseError:
        return []


@dataclass(frozen=True)
class Frames:
    """The report's rows, a row for each dialogue, and one for each round."""

    rows: "DataFrame"
    dialogues: "DataFrame"
    rounds: "DataFrame"


@checked_keywords(_cannot_change)
def frames(
    run: Runs | Report = None,
    *,
    db: Location = DEFAULT_DATABASE,
    cost: CostChoice | None = None,
    metrics: Metrics = (),
    effort: Effort = _AS_STORED,
    latency: float | None = _AS_STORED,
    ter: TerName | None = None,
    ignore_case: bool | None = None,
    baseline: str | None = _AS_STORED,
    pool: Sequence[str] | None = None,
    cap: str | None = None,
    exclude: str | None = None,
) -> Frames:
    """Give a stored run as pandas tables. The arguments are those of `report`."""
    from pandas import DataFrame

    if isinstance(run, Report) and run.run is None:  # of `score`, which has no dialogues
        return Frames(DataFrame(flat_rows(run)), DataFrame(), DataFrame())

    changes = _changes(cost, metrics, effort, latency, ter, ignore_case, baseline, pool=pool, cap=cap, exclude=exclude)
    with compared(run, db, **changes) as comparison:
        rows = flat_rows(report_of(comparison))
        return Frames(DataFrame(rows), *(DataFrame(list(records_of(comparison, by))) for by in ("dialogue", "round")))


@contextmanager
def compared(
    run: Runs | Report, db: Location, cost: CostChoice | None = None, metrics: Metrics = (), **changes: object
) -> Iterator[Comparison]:
    """The one place where a stored run meets a user's code, which only these arguments can name."""
    metrics, ter = without_ter(metrics)
    changes = {"ter": ter} | changes if ter else changes
    chosen, loaded = None if cost is None else load_cost(cost) or str(cost), load_metrics(metrics)
    if isinstance(run, Report):
        db = (database_of(run) or db) if db == DEFAULT_DATABASE else db
        chosen = chosen or cost_of_signature(run.signatures.get("cost", ""))
        earlier = {
            key: run.settings[key] for key in ReportSettings.model_fields.keys() - {"cost"} if key in run.settings
        }
        if changes.keys() & {"cap", "exclude"}:
            earlier = {key: value for key, value in earlier.items() if key not in ("cap", "exclude")}
        changes = earlier | changes
    with Store(db) as store:
        found = _runs_of(store, run) if isinstance(run, Report) else _runs_named(store, run)
        check_comparable(found)
        for key in changes.keys() & OF_TIMES:
            check_timed(found[0], f"--{key}")
        experiment = experiment_of(found[0])
        comparison = experiment.comparison(store, found, chosen, **changes)  # if it refuses, nothing is stored
        if loaded:
            for one in found:
                attach_metrics(store, one, experiment, loaded)
            comparison = experiment.comparison(store, [store.run(one.id) for one in found], chosen, **changes)
        yield comparison


def _runs_named(store: Store, run: Runs) -> list[Run]:
    named = list(run) if isinstance(run, Iterable) and not isinstance(run, str) else [run]
    return list({one.id: one for one in map(store.run, named or [None])}.values())


def _runs_of(store: Store, earlier: Report) -> list[Run]:
    """Another database has runs of the same numbers, so they must be shown to be the report's."""
    if earlier.run is None or "data_sha256" not in earlier.provenance:
        raise InputError("This report is not that of a stored run: give a run's number.")
    run_of = {row["label"]: row["run"] for row in earlier.rows}  # the rows may be sorted, and the provenance is not
    labels = [label for label in earlier.provenance.get("systems", ()) if label in run_of]
    found = _runs_named(store, [earlier.run, *(run_of[label] for label in labels), *run_of.values()])
    systems = [name for one in found for name in one.settings.systems]
    stored = found[0].provenance.data_sha256, found[0].experiment, systems
    if stored != (earlier.provenance["data_sha256"], earlier.settings["experiment"], list(earlier.settings["systems"])):
        raise InputError(f"Run {earlier.run} of {store.database.name} is not this report's: give its database as db.")
    return found


def report_of(comparison: Comparison) -> Report:
    return experiment_of(comparison.run).report(comparison)


def records_of(comparison: Comparison, by: Literal["dialogue", "round", "person"]) -> Iterable[Json]:
    if by == "person":
        check_timed(comparison.run, "--by person")
        return person_records(Results(report_of(comparison), StudyRow).rows)
    return records.by_round(comparison) if by == "round" else experiment_of(comparison.run).dialogue_records(comparison)


def open_dashboard(db: str | None, host: str, port: int) -> None:
    """The default database may be yet to come. One that is named must be there, as its name may be mistyped."""
    check_usable(db or DEFAULT_DATABASE, must_exist=db is not None)
    from mtloop.dashboards.launcher import launch

    launch(db or DEFAULT_DATABASE, host, port)


def _changes(
    cost: CostChoice | None,
    metrics: Metrics,
    effort: Effort,
    latency: float | None,
    ter: TerName | None,
    ignore_case: bool | None,
    baseline: str | None,
    **of_times: object,
) -> Json:
    """Those that were given."""
    plain = {"cost": cost, "metrics": metrics or None, "ter": ter, "ignore_case": ignore_case, **of_times}
    nullable = {"effort": effort, "latency": latency, "baseline": baseline}
    given: Json = {key: value for key, value in plain.items() if value is not None}
    return given | {key: value for key, value in nullable.items() if value is not _AS_STORED}


def _agreement(run: Runs | Report, db: Location, against: int | str, match: Matches, changes: Json) -> Report:
    if fixed := sorted(changes.keys() - {"cost"}):
        option = fixed[0].replace("_", "-").replace("metrics", "metric")
        raise InputError(f"--against compares costs alone: leave out --{option}.")
    with compared(run, db) as named:
        store = named.store
        both = sorted([*named.runs, store.run(against)], key=lambda one: not isinstance(experiment_of(one), Simulate))
        experiments = [experiment_of(one) for one in both]
        if len(both) != 2 or not isinstance(experiments[0], Simulate) or not experiments[1].of_people:
            found = ", ".join(f"run {one.id} is of {one.experiment}" for one in both)
            raise InputError(
                f"--against takes one run of simulate and one import or study, but {found}: name two such."
            )
        if "cost" in changes:
            cost = load_cost(changes["cost"]) or changes["cost"]
        else:
            cost = experiments[1].exact_cost or Comparison(store, both[:1]).cost.definition
        # People who were given the reference had to reach it too, so then neither side gets the allowance for that.
        to_reference = not both[1].provenance.caveat
        simulated = Side(experiments[0], Comparison(store, both[:1], cost, to_reference))
        people = Side(experiments[1], Comparison(store, both[1:], cost))
        return laid_out_by(agreement_of(simulated, people, match), agreement_layout)
