"""The page Head to head."""

import numpy as np
import streamlit as st

from mtloop.dashboards import address
from mtloop.dashboards.charts.catalogue import LENGTH, figure_chart, parts_chart
from mtloop.dashboards.drawing import draw_chart, draw_charts, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.presenting.reports import notes_on, tables_of
from mtloop.harness.presenting.verdict import Yardstick, groups_of, headline, verdict, yardsticks
from mtloop.harness.reports.breakdown import QUALITY, breakdown, contestant, traits_of
from mtloop.harness.reports.tables import Row, Table, number, text
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.contest import study_contest


def show(store: Store) -> None:
    selection = select(store)
    group = _chosen_group(selection)
    selection = selection.with_chosen_baseline(group).with_chosen_cost()
    report = selection.report
    if not (offered := yardsticks(report)):
        say(headline(report), "verdict")
        return
    with st.sidebar:
        key = address.choice(
            "Measure", f"{selection.run.experiment}_by", {key: one.name for key, one in offered.items()}
        )
    yardstick = offered[key]
    say(verdict(report, yardstick, group), "verdict")
    main, *others = tables_of(report)
    draw_tables(main, *(table for table in others if table.title.startswith(("Imported", "Effect", "Edits"))))
    parts = selection.remembered(["parts", key, group], lambda: _parts(selection, key, group))
    baseline = selection.comparison.baseline(group).label
    left, right = st.columns(2, gap="large")
    with left:
        for chart in figure_chart(report, yardstick, group, selection.palette):
            draw_chart(chart)
    with right:
        draw_tables(_table(f"Segments, against {baseline}", None, parts["all"], yardstick))
        note("A segment is won by needing fewer of TER's edits." if key in QUALITY else "")
    quality = "Draft's HTER (per 100 words)" if selection.run.experiment == "study" else "Draft's TER (per 100 words)"
    axes = {name: axis for name, axis in (("length", LENGTH), ("draft-quality", quality)) if parts[name]}
    draw_charts(parts_chart(name, axis, parts[name], yardstick, selection.palette) for name, axis in axes.items())
    for column, (name, axis) in zip(st.columns(2, gap="large"), axes.items(), strict=False):
        with column:
            draw_tables(_table(f"Against {baseline}", axis.partition(" (")[0], parts[name], yardstick))
    if selection.run.experiment != "study" and not selection.run.settings["draft"]:
        first = selection.comparison.entries[0].label
        note(f"The draft is the first response of {first}, which by chance alone does best where that is good.")
    note(*notes_on(report), *report.signatures.values())
    offer_report(selection)


def _chosen_group(selection: Selection) -> str:
    groups = {name or "none": name or "given no words of the reference" for name in groups_of(selection.report)}
    if len(groups) == 1:
        return selection.comparison.entries[0].arm.group
    with st.sidebar:
        chosen = address.choice("Systems", "group", groups)
    return "" if chosen == "none" else chosen


def _parts(selection: Selection, key: str, group: str) -> dict[str, list[Row]]:
    comparison = selection.comparison
    if comparison.experiment == "study":
        contestants, traits = study_contest(comparison, key)
    else:
        contestants = {entry.label: contestant(comparison, entry, key) for entry in comparison.group(group)}
        traits = traits_of(comparison)
    everything = {"all": np.arange(selection.run.segments, dtype=float)}
    cuts = {"all": everything, "length": traits.by_length(), "draft-quality": traits.by_draft()}
    return {name: breakdown(contestants, comparison.baseline(group).label, parts) for name, parts in cuts.items()}


def _table(title: str, heading: str | None, rows: list[Row], yardstick: Yardstick) -> Table:
    figure = number(yardstick.axis.partition(" (")[0], "value", yardstick.digits)
    counts = [number(key.title(), key) for key in ("wins", "ties", "losses")]
    columns = [*([text(heading, "part")] if heading else []), text("System", "label"), number("Segments", "segments")]
    sections = [[row for row in rows if row["part"] == part] for part in dict.fromkeys(row["part"] for row in rows)]
    return Table(title, [*columns, figure, *counts], sections)
