"""The page Dialogues."""

import json
from itertools import islice
from pathlib import Path

import streamlit as st

from mtloop.dashboards import controls, markup
from mtloop.dashboards.elements import note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.core.dialogue import Dialogue, Segment, is_unlogged
from mtloop.harness.core.template import Template
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.playback import playback
from mtloop.studies.study import Study, is_study

_MOST_FOUND = 200
_PLAYER = Path(__file__).with_name("player.html")


def show(store: Store) -> None:
    selection = select(store).with_chosen_cost()
    if (segment := _chosen_segment(selection)) is None:
        say("No segment matches.")
        return
    st.html(markup.texts({"Source": segment.source, "Draft": segment.draft, "Reference": segment.reference or None}))
    offered = {
        _name(selection, selection.key_of(entry), entry, dialogue): (entry, dialogue)
        for entry in selection.comparison.entries
        for dialogue in store.dialogues_on(entry.arm.id, [segment.position])
    }
    if not offered:
        say("No dialogue on this segment has ended yet.")
        return
    names = {key: _name(selection, entry.label, entry, dialogue) for key, (entry, dialogue) in offered.items()}
    defaults, sides = {"left": next(iter(names)), "right": list(names)[-1]}, []
    for column, (side, default) in zip(st.columns(2, gap="medium"), defaults.items(), strict=True):
        with column:
            key = controls.choice(side.title(), side, names, default, resets=["round"])
            sides.append((names[key], *offered[key]))
            say(f"In all: cost {_spelled_cost(selection, sum(_costs(selection, *offered[key])))}", "heading")
    reached = controls.step("Up to round", "round", max(len(dialogue.rounds) for *_, dialogue in sides))
    for column, (name, entry, dialogue) in zip(st.columns(2, gap="medium"), sides, strict=True):
        with column:
            say(name, "heading")
            _rounds(selection, entry, dialogue, reached)
            if is_study(selection.run):
                _player(selection, entry, dialogue)
    note("Deleted text is struck out, typed text underlined, and a blank boxed, with the text that it covers.")


def _chosen_segment(selection: Selection) -> Segment | None:
    # Other people did another segment, where the same systems did all.
    resets = ["round", *(["left", "right"] if selection.experiment.of_people else [])]
    left, right = st.columns(2, gap="medium")
    with left:
        label = "Search source, draft and reference, or give a number"
        wanted = controls.words(label, "search", resets=["segment", *resets]).strip()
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
        names = {key: f"{key}: {one.source[:120]}" for key, one in offered.items()}
        return offered[controls.choice(label, "segment", names, resets=resets)]


def _name(selection: Selection, system: str, entry: Entry, dialogue: Dialogue) -> str:
    if selection.experiment.of_people:
        return f"{system}, {dialogue.editor}"
    return system if entry.arm.constraints is None else f"{system}, {entry.arm.group}"


def _rounds(selection: Selection, entry: Entry, dialogue: Dialogue, reached: int) -> None:
    spent = 0.0
    costs = zip(dialogue.revisions, _costs(selection, entry, dialogue), strict=True)
    for number, (revision, step) in islice(enumerate(costs), reached + 1):
        past, spent = dialogue.rounds[number] if number < len(dialogue.rounds) else None, spent + step
        facts = [f"cost so far {_spelled_cost(selection, spent)}"]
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


def _costs(selection: Selection, entry: Entry, dialogue: Dialogue) -> list[float]:
    """One for each revision. A user's cost is known only by its stored values."""
    cost = selection.comparison.cost
    if not cost.definition.is_own:
        return [step for step, _ in cost.of(dialogue)]
    rounds, key = selection.rounds(entry), (dialogue.segment.position, dialogue.editor)
    place = rounds.identities.index(selection.store.dialogue_id(entry.arm.id, *key))
    return [float(step) for step in rounds.costs[rounds.first[place] : rounds.closing[place] + 1, 0]]


def _spelled_cost(selection: Selection, cost: float) -> str:
    definition = selection.comparison.cost.definition
    return f"{cost:.{definition.digits}f}".removesuffix(".0") + f" {definition.unit}" * definition.is_forecast


def _spelled(template: Template) -> str:
    return " ".join(part.text if part else "▢" for part in template)


def _player(selection: Selection, entry: Entry, dialogue: Dialogue) -> None:
    conditions = Study.open(selection.store, selection.run.id).design.conditions
    task = conditions[selection.comparison.entries.index(entry)].task
    frames = playback(selection.store, selection.run.id, dialogue, task == "interactive")
    data = json.dumps(frames).replace("<", "\\u003c")  # so that no text can end its script
    st.iframe(_PLAYER.read_text("utf-8").replace("FRAMES", data), height=190, alt=f"Keystrokes of {dialogue.editor}")
