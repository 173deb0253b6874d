"""The page Post-editing."""

import streamlit as st

from mtloop.dashboards import controls, markup
from mtloop.dashboards.elements import draw_tables, note, offer_report, say
from mtloop.dashboards.selection import select
from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.words import WordRule
from mtloop.harness.experiments.replay import Replay
from mtloop.harness.reports.breakdown import Change, most_changed
from mtloop.harness.store.runs import Store

_MOST = 5


def show(store: Store) -> None:
    selection = select(store, Replay)
    comparison, layout = selection.comparison, selection.experiment.layout(selection.report)
    draw_tables(*layout.tables)
    note(*layout.notes)
    entries = {
        selection.key_of(one): one for one in sorted(comparison.entries, key=lambda one: one.arm.uses != "draft")
    }
    changing = next((key for key, entry in entries.items() if entry.arm.system != "draft"), None)
    labels = {key: entry.label for key, entry in entries.items()}
    key = controls.choice("System", f"{selection.scope}system", labels, changing)
    drafts = next((entry for entry in comparison.entries if entry.arm.system == "draft"), comparison.entries[0])
    arms = comparison.entries[0], entries[key]
    changed = selection.remembered(
        ["changed", key], lambda: most_changed(selection.rounds(arms[0]), selection.rounds(arms[1]), _MOST)
    )
    for column, (name, changes) in zip(st.columns(2, gap="medium"), changed.items(), strict=True):
        with column:
            say(f"Most {name}" if changes else f"No segment was {name}.", "heading")
            for change in changes:
                position = change.dialogue.segment.position
                _segment(change, comparison.words, selection.dialogues_address(position, drafts, entries[key]))
    note("A segment's number opens its dialogues: the draft's on the left, and the system's on the right.")
    offer_report(selection)


def _segment(change: Change, words: WordRule, address: str) -> None:
    dialogue = change.dialogue
    segment, response = dialogue.segment, [*dialogue.scored_texts()][-1]
    opening = markup.link(f"Segment {segment.position + 1}", address)
    named = {
        opening: f"Edits left to make: {change.before} before, {change.after} after",
        "Source": segment.source,
        "Draft, as changed": markup.marked(post_edit(segment.draft or "", response, words)),
        "Post-edit": segment.reference,
    }
    st.html(markup.texts(named))
