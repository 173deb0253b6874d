"""The page Effort."""

import streamlit as st

from mtloop.dashboards.charts.catalogue import effort_charts
from mtloop.dashboards.drawing import draw_chart, draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import select
from mtloop.harness.presenting.people_tables import BY_HAND
from mtloop.harness.presenting.run_tables import FAILED
from mtloop.harness.presenting.verdict import Yardstick, cost_yardstick
from mtloop.harness.reports.effort import Effort, effort_of
from mtloop.harness.reports.tables import Column, Row, Table, number, text
from mtloop.harness.store.runs import Store


def show(store: Store) -> None:
    stored = select(store)
    selection = stored.with_chosen_cost()
    # The stored report will do whatever the cost, which spares its tests.
    effort = selection.remembered("effort", lambda: effort_of(selection.comparison, stored.report))
    if not effort.totals:
        say("No dialogue has ended yet.")
        return
    cost = cost_yardstick(selection.comparison.reporting.cost)
    total, *curves = effort_charts(effort, cost, selection.palette)
    left, right = st.columns(2, gap="large")
    with left:
        draw_chart(total)
    with right:
        draw_tables(_totals(effort, cost))
    if any(point["bleu"] is not None or point["response_ms"] for point in effort.points):
        draw_tables(_by_step(effort))
    draw_charts(curves if len({point["step"] for point in effort.points}) > 1 else [])
    note(
        "A dialogue that has ended stays at its last response." if effort.step == "round" else "",
        "Totals are with the most constraints, and include typing them." if effort.step == "constraints" else "",
        "Times are left out, as those of different runs do not compare." if len(selection.runs) > 1 else "",
        "BLEU is of the responses that were logged." if selection.run.experiment == "import" else "",
        BY_HAND if selection.run.experiment == "import" else "",
        "Cost leaves out reading and thinking. Head to head has its intervals and tests.",
        "" if selection.run.finished else "The run is not finished, so the systems may have done different segments.",
    )


def _by_step(effort: Effort) -> Table:
    """Laid out as Table 2 of Xiao et al. 2022."""
    first = next((point for point in effort.points if point["response_ms"]), None)
    points = {(point["label"], point["step"]): point for point in effort.points}

    def cell(row: Row, step: int) -> str:
        if (point := points.get((row["label"], step))) is None:
            return ""
        time = f"{point['response_ms'] / first['response_ms']:.2f}×" if first and point["response_ms"] else ""
        return " / ".join(filter(None, ["" if point["bleu"] is None else f"{point['bleu']:.2f}", time]))

    steps = sorted({step for _, step in points})
    columns = [Column(str(step), lambda row, step=step: cell(row, step)) for step in steps]  # type: ignore[misc]
    timed = f" / mean time of a response, over that of {first['label']} at {first['step']}" if first else ""
    return Table(f"By {effort.step}: BLEU{timed}", [text("System", "label"), *columns], [effort.totals])


def _totals(effort: Effort, cost: Yardstick) -> Table:
    plain = effort.post_editing["cost"]
    change = Column("Against post-editing", lambda row: f"{row['cost'] / plain - 1:+.1%}" if plain else "")
    columns = [text("System", "label"), number("Cost", "cost", cost.digits), change, FAILED]
    return Table(cost.axis, columns, [effort.totals, [effort.post_editing] * (plain is not None)])
