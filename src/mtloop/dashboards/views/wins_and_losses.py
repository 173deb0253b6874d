"""The page Wins and losses: the segments behind the difference between two systems."""

import streamlit as st

from mtloop.dashboards import controls, markup
from mtloop.dashboards.elements import edit_note, note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.reports.breakdown import Gap, duel, judge_of
from mtloop.harness.reports.changed_words import net_edit
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.store.runs import Store

_LISTED = ("10", "50", "200")


def show(store: Store) -> None:
    selection = select(store).with_chosen_cost()
    group, metric = selection.chosen_group(), selection.chosen_measure()
    entries = selection.ranked(group)
    if metric is None or len(entries) < 2:
        say(selection.experiment.verdict(selection.report, metric, group) if metric else "No dialogue has ended yet.")
        return
    with st.sidebar:
        most = int(controls.choice("Segments in each list", "listed", dict(zip(_LISTED, _LISTED, strict=True))))
    left, right = st.columns(2, gap="medium")
    with right:
        theirs = selection.chosen_entry("Against", "baseline", entries, selection.baseline(group))
    with left:
        ours = selection.chosen_entry("System", "system", [entry for entry in entries if entry != theirs])
    found = selection.remembered(
        ["duel", ours.arm.id, theirs.arm.id, metric.key],
        lambda: duel(selection.rounds(ours), selection.rounds(theirs), metric),
    )
    judge, shared = judge_of(metric, selection.comparison), len(found.won) + len(found.lost) + found.ties
    if not shared:
        say(f"No segment has a {judge.name} for both {ours.label} and {theirs.label}.")
        return
    outcome = f"wins {len(found.won):,}, ties {found.ties:,} and loses {len(found.lost):,}"
    say(f"By {judge.name}, {ours.label} {outcome} of {shared:,} segments against {theirs.label}.", "verdict")
    address = selection.address("words", system=selection.key_of(ours), baseline=selection.key_of(theirs))
    say(markup.link(f"The words that were changed most often in {ours.label}", address))
    note(
        "A segment's number opens both dialogues.",
        "A segment's value is its mean over people, so a gap may be due to who worked on it."
        if selection.experiment.of_people
        else edit_note(selection),
    )
    lists = {"Lost": found.lost, "Won": found.won}
    for column, (name, gaps) in zip(st.columns(2, gap="medium"), lists.items(), strict=True):
        with column:
            say(f"{name} by most" if gaps else f"No segment was {name.lower()}.", "heading")
            _segments(selection, gaps[:most], (ours, theirs), judge)


def _segments(selection: Selection, gaps: list[Gap], sides: tuple[Entry, Entry], judge: Metric) -> None:
    positions, of_people = [gap.segment for gap in gaps], selection.experiment.of_people
    ours, theirs = (
        {one.segment.position: one for one in selection.store.dialogues_on(entry.arm.id, positions)} for entry in sides
    )
    digits = max(judge.digits, of_people)  # a mean of counts
    for gap in gaps:
        opening = markup.link(f"Segment {gap.segment + 1}", selection.dialogues_address(gap.segment, *sides))
        named: dict[str, str | None] = {
            opening: f"{judge.label}: {gap.ours:,.{digits}f} against {gap.theirs:,.{digits}f}",
            "Source": ours[gap.segment].segment.source or None,
        }
        for entry, dialogues in () if of_people else zip(sides, (ours, theirs), strict=True):
            edit = net_edit(dialogues[gap.segment], selection.comparison.words)
            named[f"{entry.label}:"] = markup.marked(edit) if edit else None
        st.html(markup.texts(named))
