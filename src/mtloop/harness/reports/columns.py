"""The columns, tables and notes that the reports of several experiments share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mtloop.harness.measures.costs import stored_cost
from mtloop.harness.measures.statistics import LOWEST_P
from mtloop.harness.reports.metrics import (
    BLEU,
    CONSISTENCY,
    KSMR,
    PREDICTED_SECONDS,
    WSR,
    CurvePoint,
    Metric,
    attached_metric,
    cost_metric,
)
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.tables import Column, Table, count, interval, number, text


def rounded_down(share: float | None) -> str:
    """So that one breach in a thousand never reads as none."""
    return "" if share is None else f"{int(round(share * 1000, 6)) / 1000:.3f}"


SYSTEM: Column[Row] = text("System", lambda row: row.label)
CONSTRAINTS: Column[Row] = number("Constraints", lambda row: row.constraints)
GIVEN: Column[Row] = text("Given", lambda row: row.given)
SEGMENTS: Column[Row] = number("Segments", lambda row: row.segments)
FAILED: Column[Row] = count("Failed", lambda row: row.failed)
KEPT: Column[Row] = Column("Kept", lambda row: rounded_down(row.kept))
CONSISTENT: Column[Row] = Column(CONSISTENCY.label, lambda row: rounded_down(row.value(CONSISTENCY.key)))


def figure(metric: Metric, digits: int | None = None, heading: str | None = None) -> Column[Row]:
    return number(
        heading or metric.label, lambda row: row.value(metric.key), metric.digits if digits is None else digits
    )


def with_interval(metric: Metric, digits: int | None = None, heading: str | None = None) -> list[Column[Row]]:
    return estimate(heading or metric.label, metric.key, metric.digits if digits is None else digits)


def estimate(heading: str, key: str, digits: int) -> list[Column[Row]]:
    """A figure and its interval."""
    return [number(heading, lambda row: row.value(key), digits), interval(lambda row: row.intervals.get(key), digits)]


def p_value(key: str, rows: Sequence[Row], lowest: float = LOWEST_P) -> Column[Row]:
    return Column("p", lambda row: spelled_p(row.p.get(key), floor_of(key, row, rows, lowest)))


def floor_of(key: str, row: Row, rows: Sequence[Row], lowest: float) -> float:
    """The least that the row's p can be: the least of one test, after Holm's correction for those of its group."""
    return lowest * sum(key in other.p for other in rows if other.group == row.group)


def spelled_p(p: float | None, floor: float = 0) -> str:
    """At its floor a test says only that p is no more than that."""
    if p is None:
        return ""
    if floor and p <= floor * (1 + 1e-9):
        return f"≤{math.ceil(floor * 10_000) / 10_000:.4f}"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def led_by(table: Table[Row], metric: Metric, rows: Sequence[Row], lowest_p: float) -> Table[Row]:
    """The table with the metric's figure, interval and p after the names, and no other interval or p."""
    names = next(place for place, column in enumerate(table.columns, 1) if column.left)
    tested = replace(p_value(metric.key, rows, lowest_p), heading=f"p for {metric.name}")
    leading = [*with_interval(metric, heading=metric.title), tested]
    others = [column for column in table.columns[names:] if column.heading not in (metric.label, "95%", "p")]
    return replace(table, columns=[*table.columns[:names], *leading, *others])


def effort_columns(results: Results[Row]) -> list[Column[Row]]:
    """Each is shown only where the rows have it. Beside a forecast, the predicted seconds would repeat it."""
    return [*([] if results.provenance.forecast else with_interval(PREDICTED_SECONDS)), figure(WSR), figure(KSMR)]


def progress_columns(results: Results[Row]) -> list[Column[Row]]:
    return [] if results.finished else [SEGMENTS, number("Shared", lambda row: row.shared_segments)]


def cost_phrase(name: str) -> str:
    """For a table's title."""
    return f"cost in {stored_cost(name).unit}"


class _CurveLine(NamedTuple):
    label: str
    point: CurvePoint


def curve_table(
    results: Results[Row], curves: Sequence[Sequence[CurvePoint]], title: str = "Round by round"
) -> Table[_CurveLine]:
    """`curves` has one for each row. A typist takes hundreds of rounds: past the tenth, only each tenth is shown."""
    columns: list[Column[_CurveLine]] = [
        text("System", lambda line: line.label),
        number("Round", lambda line: line.point["round"]),
        number("Cost so far", lambda line: line.point["cost"], cost_metric(results.settings).digits),
        number(BLEU.label, lambda line: line.point["bleu"], BLEU.digits),
        number("ms so far", lambda line: line.point["ms"]),
    ]
    sections = [
        [
            _CurveLine(row.label, one)
            for one in points
            if one["round"] < 10 or one["round"] % 10 == 0 or one is points[-1]
        ]
        for row, points in zip(results.rows, curves, strict=True)
    ]
    return Table(title, columns, sections)


def attached_table(results: Results[Row], name: str, lowest_p: float) -> Table[Row]:
    metric = attached_metric(name, results.provenance)
    scored: Column[Row] = number("Scored", lambda row: row.value(f"scored_{name}"))
    columns = [CONSTRAINTS, SYSTEM, *with_interval(metric), p_value(metric.key, results.rows, lowest_p), scored]
    title = f"Imported: {name}"
    if name in results.provenance.metrics:
        title = f"Metric: {name} ({metric.unit}; {'lower' if metric.lower_is_better else 'higher'} is better)"
    return Table(title, columns, results.sections(), backs_verdict=True)


def effort_notes(results: Results[Row]) -> list[str]:
    """On the simulated editor, and on predicted seconds."""
    editor, model, first = results.settings.editor_provenance, results.settings.effort, results.rows[0]
    notes = [f"The editor was fitted to logs. {editor['caveat']}"] if "caveat" in editor else []
    notes += [f"{metric.label} is {metric.unit}." for metric in (WSR, KSMR) if first.has(metric.key)]
    if not model or results.provenance.forecast:
        return notes
    if not first.has(PREDICTED_SECONDS.key):
        return [*notes, "No seconds are predicted for this kind of run."]
    rereads = model["version"] > 1 or model["fitted_on"].get("requests")
    left_out = " and breaks" if rereads else ", breaks, and reading each new response"
    return [
        *notes,
        f"Predicted s is not measured: typical seconds per segment, by a model of {model['fitted_on'].get('name')}.",
        f"It leaves out waiting for the system{left_out}. Its interval leaves out the model's own error.",
    ]
