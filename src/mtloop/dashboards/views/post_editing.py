"""The page Post-editing."""

import streamlit as st

from mtloop.dashboards import address, markup
from mtloop.dashboards.drawing import draw_tables, note, offer_report, say
from mtloop.dashboards.selection import select
from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.words import WordRule
from mtloop.harness.presenting.reports import notes_on, tables_of
from mtloop.harness.reports.extremes import most_changed
from mtloop.harness.reports.tables import Row
from mtloop.harness.store.runs import Store

_MOST = 5


def show(store: Store) -> None:
    selection = select(store, "replay")
    report, comparison = selection.report, selection.comparison
    draw_tables(*tables_of(report))
    note(*notes_on(report))
    entries = {entry.label: entry for entry in sorted(comparison.entries, key=lambda entry: entry.arm.uses != "draft")}
    changing = next((label for label, entry in entries.items() if entry.arm.system != "draft"), None)
    label = address.choice("System", "system", {label: label for label in entries}, changing)
    changed = selection.remembered(["changed", label], lambda: most_changed(comparison, entries[label], _MOST))
    for column, (name, rows) in zip(st.columns(2, gap="large"), changed.items(), strict=True):
        with column:
            say(f"Most {name}" if rows else f"No segment was {name}.", "heading")
            for row in rows:
                _segment(row, comparison.cost.words)
    offer_report(selection)


def _segment(row: Row, words: WordRule) -> None:
    dialogue = row["dialogue"]
    segment, response = dialogue.segment, [*dialogue.scored_texts()][-1]
    named = {
        f"Segment {segment.position + 1}": f"Edits left to make: {row['before']} before, {row['after']} after",
        "Source": segment.source,
        "Draft, as changed": markup.marked(post_edit(segment.draft or "", response, words)),
        "Post-edit": segment.reference,
    }
    st.html(markup.texts(named))
