"""What a report adds when its cost is a forecast of time: the parts, and what must be said of them."""

from collections.abc import Iterator

from mtloop.harness.measures.effort.forecast import PARTS
from mtloop.harness.reports.columns import CONSTRAINTS, SYSTEM, with_interval
from mtloop.harness.reports.metrics import cost_metric
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.tables import AnyTable, Column, Table, number


def count_forecast(row: Row, rounds: Rounds) -> None:
    """Means per dialogue."""
    if not rounds.comparison.cost.definition.is_forecast:
        return
    forecast, some = rounds.comparison.forecast, len(rounds) > 0
    counts = rounds.measure(forecast.counts)
    parts = rounds.totals(forecast.parts(counts))
    row.cost_parts = {name: float(part.mean()) if some else None for name, part in zip(PARTS, parts.T, strict=True)}
    row.scratch_cost = float(forecast.from_scratch(counts)[rounds.first].mean()) if some else None
    row.untimed_waits = int(rounds.totals(forecast.untimed(counts)).sum())


def forecast_tables(results: Results[Row]) -> list[AnyTable]:
    if not results.rows[0].has("cost_parts"):
        return []

    def part(name: str) -> Column[Row]:
        return number(name.title(), lambda row: row.cost_parts[name], 1)

    scratch: Column[Row] = number("From scratch", lambda row: row.scratch_cost, 1)
    total = with_interval(cost_metric(results.settings), heading="In all")
    columns = [CONSTRAINTS, SYSTEM, *total, *map(part, PARTS), scratch]
    return [Table("Forecast seconds per segment, not measured", columns, results.sections())]


def forecast_notes(results: Results[Row]) -> Iterator[str]:
    if not (forecast := results.provenance.forecast):
        return
    yield f"Its rates are from {forecast['fitted_on'].get('name')}. Its interval leaves out the model's own error."
    if forecast["to_reference"]:
        yield "It allows for the extra edits of an editor who must reach a reference, and takes the nearest of several."
    if (latency := results.settings.latency) is not None:
        yield f"Each request is taken to wait {latency:g} s, as --latency states."
    elif untimed := sum(row.untimed_waits for row in results.rows if row.has("untimed_waits")):
        yield f"The forecast leaves out {untimed:,} of the waits, which were not measured: state one with --latency."
    yield forecast["warning"]
