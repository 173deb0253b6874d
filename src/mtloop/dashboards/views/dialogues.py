"""The page Dialogues."""

import json
from itertools import islice
from pathlib import Path

import streamlit as st

from mtloop.dashboards import address, markup
from mtloop.dashboards.drawing import note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.core.dialogue import Dialogue, Segment, is_unlogged
from mtloop.harness.core.template import Template
from mtloop.harness.presenting.run_tables import cost_digits
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.playback import playback

_MOST_FOUND = 200
_PLAYER = Path(__file__).with_name("player.html")


def show(store: Store) -> None:
    selection = select(store).with_chosen_cost()
    if (segment := _chosen_segment(selection)) is None:
        say("No segment matches.")
        return
    st.html(markup.texts({"Source": segment.source, "Draft": segment.draft, "Reference": segment.reference or None}))
    offered = {
        _name(selection, entry, dialogue): (entry, dialogue)
        for entry in selection.comparison.entries
        for dialogue in store.dialogues_on(entry.arm.id, [segment.position])
    }
    if not offered:
        say("No dialogue on this segment has ended yet.")
        return
    names, columns = {name: name for name in offered}, st.columns(2, gap="large")
    sides = []
    for column, side, default in zip(columns, ("left", "right"), (next(iter(names)), list(names)[-1]), strict=True):
        with column:
            sides.append(offered[address.choice(side.title(), side, names, default)])
    last = max(len(dialogue.rounds) for _, dialogue in sides)
    reached = address.step("Up to round", "round", last)
    for column, (entry, dialogue) in zip(st.columns(2, gap="large"), sides, strict=True):
        with column:
            _rounds(selection, dialogue, reached)
            if selection.run.experiment == "study":
                _player(selection, entry, dialogue)
    note("Deleted text is struck out, typed text underlined, and a blank boxed, with the text that it covers.")


def _chosen_segment(selection: Selection) -> Segment | None:
    left, right = st.columns([1, 2], gap="large")
    with left:
        wanted = address.words("Search source, draft and reference, or give a number", "search").strip()
    store, run, linked = selection.store, selection.run.id, st.query_params.get("segment", "")
    found = store.segments(run, wanted, _MOST_FOUND)
    # A segment that the address names is offered, however far down it is.
    number = wanted or linked
    if number.isdecimal() and len(number) < 9:
        numbered = store.segments(run, position=int(number) - 1)
        found = numbered + found if wanted else found + numbered
    offered = {str(segment.position + 1): segment for segment in found if segment.source}
    if not offered:
        return None
    with right:
        label = f"Segment, of the first {_MOST_FOUND} found" if len(found) >= _MOST_FOUND else "Segment"
        return offered[
            address.choice(label, "segment", {key: f"{key}: {one.source[:120]}" for key, one in offered.items()})
        ]


def _name(selection: Selection, entry: Entry, dialogue: Dialogue) -> str:
    if selection.run.experiment in ("study", "import"):
        return f"{entry.label}, {dialogue.editor}"
    return entry.label if entry.arm.constraints is None else f"{entry.label}, {entry.arm.group}"


def _rounds(selection: Selection, dialogue: Dialogue, reached: int) -> None:
    cost, spent = selection.comparison.cost, 0.0
    costs = zip(dialogue.revisions, cost.of(dialogue), strict=True)
    for number, (revision, (step, _)) in islice(enumerate(costs), reached + 1):
        past, spent = dialogue.rounds[number] if number < len(dialogue.rounds) else None, spent + step
        facts = [f"cost so far {spent:.{cost_digits(cost.definition)}f}".removesuffix(".0")]
        if past:
            facts += [] if past.ms is None else [f"{past.ms:,.0f} ms"]
            facts += ["breaks its template"] * (past.matched is False)
            facts += ["the response was not logged"] * is_unlogged(past)
        named = {
            f"Round {number}" if past else "Closing": ", ".join(facts),
            "Revision": markup.marked(revision) if revision else None,
            "Template": _spelled(past.template) if past and past.template and not revision else None,
            "Response": (past.text or None) if past else None,
            "Error": past.error if past else None,
        }
        st.html(markup.texts(named))


def _spelled(template: Template) -> str:
    return " ".join(part.text if part else "▢" for part in template)


def _player(selection: Selection, entry: Entry, dialogue: Dialogue) -> None:
    task = selection.run.settings["conditions"][selection.comparison.entries.index(entry)]["task"]
    frames = playback(selection.store, selection.run.id, dialogue, task == "interactive")
    data = json.dumps(frames).replace("<", "\\u003c")  # so that no text can end its script
    st.iframe(_PLAYER.read_text("utf-8").replace("FRAMES", data), height=190, alt=f"Keystrokes of {dialogue.editor}")
