"""The page Head to head."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import streamlit as st

from mtloop.dashboards.charts.figures import LENGTH, figure_chart, parts_chart
from mtloop.dashboards.charts.palette import COLOURS
from mtloop.dashboards.elements import draw_chart, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.breakdown import Part, breakdown, judge_of
from mtloop.harness.reports.columns import SYSTEM
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.sensitivity import sensitivity_notes
from mtloop.harness.reports.tables import Column, Table, number, text
from mtloop.harness.store.runs import Store

_CHART_AND_TABLE = (5, 6)


def show(store: Store) -> None:
    selection = select(store)
    group = selection.chosen_group()
    entries = selection.ranked(group)
    # The cost comes first, as it decides which system of a ranking is the best, and so the baseline.
    selection = selection.with_chosen_cost().with_chosen_baseline(entries)
    report, experiment = selection.report, selection.experiment
    if not (metric := selection.chosen_measure()):
        say(experiment.headline(report), "verdict")
        return
    say(verdict := experiment.verdict(report, metric, group), "verdict")
    upsets = [line for one in report.sensitivity if one["group"] == group for line in sensitivity_notes(one)]
    if upsets and metric.key == "cost":
        note(*upsets)
    (main, *others), notes = experiment.layout(report, metric)
    entries, baseline = selection.ranked(group), selection.baseline(group)
    addresses = {
        entry.label: selection.address("wins-and-losses", system=selection.key_of(entry))
        for entry in entries
        if entry != baseline
    }
    linked = SYSTEM.linked(lambda row: addresses.get(row.label) if row.group == group else None)
    main = replace(main, columns=[linked if column is SYSTEM else column for column in main.columns])
    draw_tables(main, *(table for table in others if table.backs_verdict and metric.key == experiment.headline_key))

    parts = _parts(selection, metric, entries, {"all": np.arange(selection.run.segments, dtype=float)})
    left, right = st.columns(_CHART_AND_TABLE, gap="medium")
    with left:
        for chart in figure_chart(report, metric, group, selection.palette):
            draw_chart(chart)
    with right:
        draw_tables(_table(f"Segments, against {baseline.label}", None, parts, metric, addresses))
        note(
            f"A segment is won by its {judge_of(metric, selection.comparison).name}." if metric.is_quality else "",
            "A system's name opens the segments that it won and lost by most." if addresses else "",
        )
    _by_traits(selection, metric, entries, baseline)
    if draft_note := experiment.draft_note(selection.comparison):
        note(draft_note)
    note(*(one for one in notes if one not in (*upsets, verdict)), *report.printed_signatures())
    offer_report(selection, metric, group)


def _by_traits(selection: Selection, metric: Metric, entries: list[Entry], baseline: Entry) -> None:
    if len(entries) > len(COLOURS):  # too many lines to tell apart
        others = [entry for entry in entries if entry != baseline]
        with st.columns(_CHART_AND_TABLE, gap="medium")[0]:
            entries = [baseline, selection.chosen_entry(f"System to set against {baseline.label}", "system", others)]
    experiment = selection.experiment
    traits = selection.remembered("traits", lambda: experiment.traits(selection.comparison))
    quality = f"{experiment.draft_quality} (per 100 words)"
    for name, axis, cuts in (("length", LENGTH, traits.by_length()), ("draft-quality", quality, traits.by_draft())):
        if parts := _parts(selection, metric, entries, cuts, name):
            left, right = st.columns(_CHART_AND_TABLE, gap="medium")
            with left:
                draw_chart(parts_chart(name, axis, parts, metric, selection.palette))
            with right:
                draw_tables(_table(f"Against {baseline.label}", axis.partition(" (")[0], parts, metric, {}))


def _parts(
    selection: Selection, metric: Metric, entries: list[Entry], cuts: Mapping[str, Floats], name: str = "all"
) -> list[Part]:
    baseline = selection.baseline(entries[0].arm.group).label
    return selection.remembered(
        ["parts", name, metric.key, [entry.arm.id for entry in entries]],
        lambda: breakdown([selection.rounds(entry) for entry in entries], metric, baseline, cuts),
    )


def _table(
    title: str, heading: str | None, parts: list[Part], metric: Metric, addresses: Mapping[str, str]
) -> Table[Part]:
    system: Column[Part] = text("System", lambda part: part.label)
    columns: list[Column[Part]] = [
        text(heading or "", lambda part: part.part if heading else None),
        system.linked(lambda part: addresses.get(part.label)),
        number("Segments", lambda part: part.segments),
        number(metric.title, lambda part: part.value, metric.digits),
        number("Wins", lambda part: part.wins),
        number("Ties", lambda part: part.ties),
        number("Losses", lambda part: part.losses),
    ]
    names = dict.fromkeys(part.part for part in parts)
    return Table(title, columns, [[part for part in parts if part.part == name] for name in names])
