"""The page Effort."""

import streamlit as st

from mtloop.dashboards.charts.figures import effort_charts, saving_charts
from mtloop.dashboards.elements import draw_chart, draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.reports.curves import Curves, Total, curves_of
from mtloop.harness.reports.forecasts import forecast_notes
from mtloop.harness.reports.metrics import Metric, cost_metric
from mtloop.harness.reports.savings import typing_notes
from mtloop.harness.reports.tables import Column, Table, count, number, text
from mtloop.harness.store.runs import Store

_SYSTEM: Column[Total] = text("System", lambda total: total.label)


def show(store: Store) -> None:
    stored = select(store)
    if stored.experiment.why_no_curves:
        say(stored.experiment.why_no_curves)
        return
    selection, experiment = stored.with_chosen_cost(), stored.experiment
    # The stored report will do whatever the cost, which spares its tests.
    curves = selection.remembered("curves", lambda: curves_of(experiment, selection.comparison, stored.report))
    if not curves.totals:
        say(
            "No dialogue has this cost."
            if any(row["segments"] for row in stored.report.rows)
            else "No dialogue has ended yet."
        )
        return
    cost = cost_metric(selection.comparison.settings)
    total, *charts = effort_charts(curves, experiment, cost, selection.palette)
    left, right = st.columns(2, gap="medium")
    with left:
        draw_chart(total)
    with right:
        draw_tables(_totals(curves, cost))
    if typing := selection.comparison.typing:
        draw_charts(list(saving_charts(stored.report, selection.palette)))
        note(*typing_notes(experiment.results(stored.report), typing))
    elif any(point.bleu is not None or point.response_ms for point in curves.points):
        draw_tables(_by_step(curves, experiment.step))
    draw_charts(charts if len({point.step for point in curves.points}) > 1 else [])
    note(
        *experiment.curve_notes,
        f"Plain post-editing starts from the first responses of {curves.plain}." if _plain(curves) else "",
        "Times are left out, as those of different runs do not compare." if len(selection.runs) > 1 else "",
        *_on_cost(selection),
        "Head to head has the intervals and tests.",
        "" if selection.run.finished else "The run is not finished, so the systems may have done different segments.",
    )


def _on_cost(selection: Selection) -> list[str]:
    if not (cost := selection.comparison.cost.definition).is_forecast:
        return ["Cost is a mean, and leaves out reading and thinking."]
    return [cost.explanation, *forecast_notes(selection.experiment.results(selection.report))]


def _by_step(curves: Curves, step_name: str) -> Table[Total]:
    """Laid out as Table 2 of Xiao et al. 2022."""
    first = next((point for point in curves.points if point.response_ms), None)
    points = {(point.label, point.step): point for point in curves.points}

    def column(step: int) -> Column[Total]:
        def cell(total: Total) -> str:
            if (point := points.get((total.label, step))) is None:
                return ""
            parts = [] if point.bleu is None else [f"{point.bleu:.2f}"]
            if first and first.response_ms and point.response_ms:
                parts.append(f"{point.response_ms / first.response_ms:.2f}×")
            return " / ".join(parts)

        return Column(str(step), cell)

    columns = [_SYSTEM, *map(column, sorted({step for _, step in points}))]
    timed = f" / mean time of a response, over that of {first.label} at {first.step}" if first else ""
    return Table(f"By {step_name}: BLEU{timed}", columns, [curves.totals])


def _totals(curves: Curves, cost: Metric) -> Table[Total]:
    plain = curves.post_editing
    apart = [one for one in [_plain(curves)] if one and one.label != curves.plain]
    heading = "Against post-editing" if apart else f"Against {curves.plain}"
    columns: list[Column[Total]] = [
        _SYSTEM,
        number(cost.label, lambda total: total.cost, cost.digits),
        Column(heading, lambda total: f"{total.cost / plain.cost - 1:+.1%}" if plain and plain.cost else ""),
        count("Failed", lambda total: total.failed),
    ]
    return Table(cost.axis, columns, [curves.totals, apart])


def _plain(curves: Curves) -> Total | None:
    return None if curves.all_by_hand else curves.post_editing
