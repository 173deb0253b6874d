"""The page Dialogues."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import streamlit as st

from mtloop.dashboards import controls, markup
from mtloop.dashboards.elements import draw_tables, note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.core.dialogue import ALIGNED, Dialogue, Segment, is_unlogged
from mtloop.harness.core.template import Template
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.reports.tables import Column, Table, number, text
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.experiment import StudyExperiment
from mtloop.studies.analysis.playback import playback
from mtloop.studies.analysis.timed import TimedExperiment
from mtloop.studies.analysis.times import times_of
from mtloop.studies.study import Study, is_study

_MOST_FOUND = 200
_PLAYER = Path(__file__).with_name("player.html")


def show(store: Store) -> None:
    selection = select(store).with_chosen_cost()
    if (segment := _chosen_segment(selection)) is None:
        say("No segment matches.")
        return
    named = {"Source": segment.source or None, "Draft": segment.draft, "Reference": segment.reference or None}
    if any(named.values()):
        st.html(markup.texts(named))
    offered = {
        selection.side_key(entry, dialogue.editor): (entry, dialogue)
        for entry in selection.comparison.entries
        for dialogue in store.dialogues_on(entry.arm.id, [segment.position])
    }
    if not offered:
        tried = "This segment was used to choose the ways of working, so it is left out of the ranking."
        say(tried if segment.position in selection.run.left_out else "No dialogue on this segment has ended yet.")
        return
    _side_by_side(selection, offered)
    if isinstance(selection.experiment, StudyExperiment):
        _times(selection, segment)


def _side_by_side(selection: Selection, offered: dict[str, tuple[Entry, Dialogue]]) -> None:
    names = {key: selection.side_name(entry.label, entry, one.editor) for key, (entry, one) in offered.items()}
    # An address may name a system alone, where several people worked with it.
    firsts = {selection.side_key(entry): key for key, (entry, _) in reversed(offered.items())}
    systems = [selection.side_key(entry) for entry in selection.comparison.entries]
    keys: list[str] = []
    for column, side in zip(st.columns(2, gap="medium"), ("left", "right"), strict=True):
        usual = next((key for key in reversed(names) if key not in keys), keys[0]) if keys else next(iter(names))
        default = firsts.get(st.query_params.get(side, ""), usual)
        with column:
            keys.append(controls.choice(side.title(), side, names, default, resets=["round"], elsewhere=systems))
            if _has_texts(selection, offered[keys[-1]][1]) and _has_cost(selection, offered[keys[-1]][0]):
                cost = _spelled_cost(selection, sum(_costs(selection, *offered[keys[-1]])))
                say(f"In all: cost {cost}", "heading")
    if not any(_has_texts(selection, offered[key][1]) for key in keys):
        say("The texts of these dialogues were not logged.")
        return
    reached = controls.step("Up to round", "round", max(len(offered[key][1].rounds) for key in keys))
    for column, key in zip(st.columns(2, gap="medium"), keys, strict=True):
        entry, dialogue = offered[key]
        with column:
            say(names[key], "heading")
            if _has_texts(selection, dialogue):
                _rounds(selection, entry, dialogue, reached)
            else:
                say("Its texts were not logged.")
            if is_study(selection.run):
                _player(selection, entry, dialogue)
    nearer = selection.comparison.cost.definition.is_forecast and dialogue.segment.other_references
    note(
        "Deleted text is struck out, typed text underlined, and a blank boxed, with the text that it covers.",
        "The editor works towards the first reference. The forecast allows for a nearer one." if nearer else "",
    )


def _times(selection: Selection, segment: Segment) -> None:
    times = selection.remembered("times", lambda: times_of(selection.comparison))
    places = sorted(np.flatnonzero(times.segments == segment.position).tolist(), key=lambda at: times.ms[at])
    columns: list[Column[int]] = [
        text("Participant", lambda at: times.codes[times.people[at]]),
        text("Condition", lambda at: times.names[times.conditions[at]]),
        number("Source words", lambda at: times.words[at]),
        number("Seconds", lambda at: times.ms[at] / 1000, 1),
        number("ms/word", lambda at: times.ms[at] / times.words[at]),
    ]
    draw_tables(Table(f"Times on segment {segment.position + 1}, as measured", columns, [places]))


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
    is_timed = isinstance(selection.experiment, StudyExperiment)  # imported times may lack the texts
    offered = {str(segment.position + 1): segment for segment in found if segment.source or is_timed}
    if not offered:
        return None
    with right:
        label = f"Segment, of the first {_MOST_FOUND} found" if len(found) >= _MOST_FOUND else "Segment"
        names = {key: f"{key}: {one.source[:120]}" if one.source else key for key, one in offered.items()}
        return offered[controls.choice(label, "segment", names, resets=resets)]


def _has_texts(selection: Selection, dialogue: Dialogue) -> bool:
    """Imported times may lack the draft or the final text, and then have no cost."""
    return not isinstance(selection.experiment, TimedExperiment) or ALIGNED in dialogue.rounds[0].details


def _has_cost(selection: Selection, entry: Entry) -> bool:
    if not (is_study(selection.run) and selection.comparison.cost.definition.is_forecast):
        return True
    return not np.isnan(selection.rounds(entry).costs).all()


def _rounds(selection: Selection, entry: Entry, dialogue: Dialogue, reached: int) -> None:
    spent = 0.0
    costs = zip(dialogue.revisions, _costs(selection, entry, dialogue), strict=True)
    for at, (revision, step) in islice(enumerate(costs), reached + 1):
        past, spent = dialogue.rounds[at] if at < len(dialogue.rounds) else None, spent + step
        facts = [f"cost so far {_spelled_cost(selection, spent)}" if _has_cost(selection, entry) else "no forecast"]
        if past:
            facts += [] if past.ms is None else [f"{past.ms:,.0f} ms"]
            facts += ["breaks its template"] * (past.matched is False)
            facts += ["the response was not logged"] * is_unlogged(past)
        named = {
            f"Round {at}" if past else "Closing": ", ".join(facts),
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
