"""What a report adds when its cost is a forecast of time: the parts, and what must be said of them."""

from collections.abc import Iterator

import numpy as np

from mtloop.harness.measures.effort.forecast import PARTS
from mtloop.harness.measures.effort.model import REREADING
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.columns import CONSTRAINTS, SYSTEM, with_interval
from mtloop.harness.reports.metrics import cost_metric
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.sensitivity import sensitivity_notes
from mtloop.harness.reports.tables import AnyTable, Column, Table, number


def count_forecast(row: Row, *arms: Rounds) -> None:
    """Means over the dialogues that have a cost."""
    if not arms[0].comparison.cost.definition.is_forecast:
        return
    table = np.concatenate([_by_dialogue(rounds) for rounds in arms])
    *parts, row.scratch_cost, _ = table.mean(axis=0).tolist() if len(table) else [None] * table.shape[1]
    row.cost_parts, row.untimed_waits = dict(zip(PARTS, parts, strict=True)), int(table[:, -1].sum())


def _by_dialogue(rounds: Rounds) -> Floats:
    forecast = rounds.comparison.forecast
    counts = rounds.measure(forecast.counts)
    table = np.column_stack([forecast.parts(counts), forecast.from_scratch(counts), forecast.untimed(counts)])
    return np.asarray(rounds.totals(table)[~np.isnan(rounds.costs[rounds.closing, 0])])


def forecast_tables(results: Results[Row]) -> list[AnyTable]:
    if not any(row.value("scratch_cost") is not None for row in results.rows):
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
    if all(row.value("cost") is None for row in results.rows):
        yield "No time is forecast here, as that takes dialogues with their texts."
        return
    fitted_on = forecast["fitted_on"]
    origin = f"{'adjusted to' if 'adjusts' in fitted_on else 'from'} {fitted_on.get('name', 'your file')}"
    yield f"Its rates are {origin}. Its interval leaves out the model's own error."
    if forecast["to_reference"] and "typing" not in results.settings.editor_provenance:
        nearest = ", and takes the nearest one" if results.provenance.references > 1 else ""
        yield f"It allows for the extra edits of an editor who must reach a reference{nearest}."
    if any(row.group and row.cost_parts["asking"] for row in results.rows if row.has("cost_parts")):
        yield "Where a system was given words of the reference, it includes the editor's work on that template."
    if (latency := results.settings.latency) is not None:
        yield f"Each request is taken to wait {latency:g} s, as --latency states."
    elif untimed := sum(row.untimed_waits for row in results.rows if row.has("untimed_waits")):
        yield f"The forecast leaves out {untimed:,} of the waits, which were not measured: state one with --latency."
        if any(row.value("failed") for row in results.rows):
            yield "The wait for a request that fails or times out is never measured, which flatters its system."
    for last in results.sensitivity[-1:]:  # of several groups, that with the most constraints
        yield from sensitivity_notes(last, any(forecast["seconds_per"][rate] for rate in REREADING))
    yield forecast["warning"]
