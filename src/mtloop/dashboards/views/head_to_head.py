"""The page Head to head."""

import numpy as np
import streamlit as st

from mtloop.dashboards import controls
from mtloop.dashboards.charts.figures import LENGTH, figure_chart, parts_chart
from mtloop.dashboards.elements import draw_chart, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.reports.breakdown import Part, breakdown
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.sensitivity import sensitivity_notes
from mtloop.harness.reports.tables import Column, Table, number, text
from mtloop.harness.store.runs import Store

_CHART_AND_TABLE = (5, 6)


def show(store: Store) -> None:
    selection = select(store)
    group = _chosen_group(selection)
    selection = selection.with_chosen_baseline(selection.comparison.group(group)).with_chosen_cost()
    report, experiment = selection.report, selection.experiment
    if not (offered := {metric.key: metric for metric in experiment.rankings(report)}):
        say(experiment.headline(report), "verdict")
        return
    with st.sidebar:
        names = {key: metric.name for key, metric in offered.items()}
        metric = offered[controls.choice("Measure", f"{experiment.name}_by", names)]
    say(experiment.verdict(report, metric, group), "verdict")
    upsets = [line for one in report.sensitivity if one["group"] == group for line in sensitivity_notes(one)]
    if upsets and metric.key == "cost":
        note(*upsets)
    (main, *others), notes = experiment.layout(report, metric)
    draw_tables(main, *(table for table in others if table.backs_verdict and metric.key == experiment.headline_key))

    parts = selection.remembered(["parts", metric.key, group], lambda: _parts(selection, metric, group))
    baseline = selection.comparison.baseline(group).label
    left, right = st.columns(_CHART_AND_TABLE, gap="medium")
    with left:
        for chart in figure_chart(report, metric, group, selection.palette):
            draw_chart(chart)
    with right:
        draw_tables(_table(f"Segments, against {baseline}", None, parts["all"], metric))
        note("A segment is won by needing fewer of TER's edits." if metric.is_quality else "")
    quality = f"{experiment.draft_quality} (per 100 words)"
    axes = {name: axis for name, axis in (("length", LENGTH), ("draft-quality", quality)) if parts[name]}
    for name, axis in axes.items():
        left, right = st.columns(_CHART_AND_TABLE, gap="medium")
        with left:
            draw_chart(parts_chart(name, axis, parts[name], metric, selection.palette))
        with right:
            draw_tables(_table(f"Against {baseline}", axis.partition(" (")[0], parts[name], metric))
    if draft_note := experiment.draft_note(selection.comparison):
        note(draft_note)
    note(*(one for one in notes if one not in upsets), *report.signatures.values())
    offer_report(selection, metric, group)


def _chosen_group(selection: Selection) -> str:
    names = selection.experiment.groups(selection.report)
    if len(names) == 1:
        return names[0]
    groups = {name or "none": name or "given no words of the reference" for name in names}
    with st.sidebar:
        chosen = controls.choice("Systems", "group", groups)
    return "" if chosen == "none" else chosen


def _parts(selection: Selection, metric: Metric, group: str) -> dict[str, list[Part]]:
    comparison = selection.comparison
    arms, traits = (
        [selection.rounds(entry) for entry in comparison.group(group)],
        selection.experiment.traits(comparison),
    )
    everything = {"all": np.arange(selection.run.segments, dtype=float)}
    cuts = {"all": everything, "length": traits.by_length(), "draft-quality": traits.by_draft()}
    return {name: breakdown(arms, metric, comparison.baseline(group).label, parts) for name, parts in cuts.items()}


def _table(title: str, heading: str | None, parts: list[Part], metric: Metric) -> Table[Part]:
    columns: list[Column[Part]] = [
        text(heading or "", lambda part: part.part if heading else None),
        text("System", lambda part: part.label),
        number("Segments", lambda part: part.segments),
        number(metric.title, lambda part: part.value, metric.digits),
        number("Wins", lambda part: part.wins),
        number("Ties", lambda part: part.ties),
        number("Losses", lambda part: part.losses),
    ]
    names = dict.fromkeys(part.part for part in parts)
    return Table(title, columns, [[part for part in parts if part.part == name] for name in names])
