"""The page Words: those that people or editors most often had to change."""

from typing import cast

import streamlit as st

from mtloop.dashboards import controls, markup
from mtloop.dashboards.elements import draw_tables, edit_note, note, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.reports.changed_words import (
    LEAST_FOR_SHARE,
    ChangedWords,
    Order,
    Tally,
    changed_words,
    net_edit,
    words_changed_in,
)
from mtloop.harness.reports.comparison import Entry
from mtloop.harness.reports.tables import Column, Table, number, text
from mtloop.harness.store.runs import Store

_MOST_WORDS = 30
_MOST_SEGMENTS = 20


def show(store: Store) -> None:
    selection = select(store)
    group = selection.chosen_group()
    entries, baseline = selection.ranked(group), selection.baseline(group)
    left, right = st.columns(2, gap="medium")
    with right:
        theirs = selection.chosen_entry("Against", "baseline", entries, baseline) if len(entries) > 1 else baseline
    with left:
        ours = selection.chosen_entry("System", "system", entries, next((e for e in entries if e != theirs), None))
    found, other = (_changed(selection, entry) for entry in (ours, theirs))
    if not found.dialogues:
        say(f"No dialogue of {ours.label} has both a first and a finished text, so no words can be counted.")
        return
    rival = theirs if theirs != ours and other.dialogues else None
    orders = {"times": "Changed most often", "share": f"Highest share, if changed {LEAST_FOR_SHARE} times or more"}
    orders |= {"excess": f"Changed more often than in {rival.label}"} if rival else {}
    with left:
        order = cast(Order, controls.choice("Order", "order", orders, elsewhere=["excess"]))
    with right:
        word = controls.words("Show the segments of a word", "word").strip()
    if word:
        _segments(selection, word, found, ours, rival)
    typed = "Typed or filled in" if found.had_help else "Typed"
    sides = {"Deleted": (found.deleted, other.deleted), typed: (found.typed, other.typed)}
    for column, (name, tallies) in zip(st.columns(2, gap="medium"), sides.items(), strict=True):
        with column:
            if words := tallies[0].ranked(order, tallies[1])[:_MOST_WORDS]:
                draw_tables(Table(f"{name} in {ours.label}", _columns(selection, ours, rival, *tallies), [words]))
            else:
                say(f"{name} in {ours.label}: no such word.", "heading")
    note(
        f"This is the change from the first response to the finished text, in {found.dialogues:,} dialogues"
        + (f". {rival.label} has {other.dialogues:,}." if rival and other.dialogues != found.dialogues else "."),
        "Of is how often the word occurs: in the first responses if deleted, and in the finished texts if typed.",
        "A word that was moved, or respelled, counts as deleted and typed. Punctuation marks count as words.",
        "Editors asked for further responses, so the system may have filled in a word." if found.had_help else "",
        "" if selection.experiment.of_people else "The editor had to reach the reference, so good words went too.",
    )


def _changed(selection: Selection, entry: Entry) -> ChangedWords:
    return selection.remembered(["words", entry.arm.id], lambda: changed_words(selection.rounds(entry)))


def _columns(selection: Selection, entry: Entry, rival: Entry | None, ours: Tally, theirs: Tally) -> list[Column[str]]:
    word: Column[str] = text("Word", str)
    columns: list[Column[str]] = [
        word.linked(lambda one: selection.address("words", system=selection.key_of(entry), word=one)),
        number("Times", ours.times),
        number("Of", ours.occurred.get),
        Column("Share", lambda one: f"{ours.share(one):.0%}"),
    ]
    if rival and theirs.occurred:  # from scratch there is nothing to delete
        columns.append(Column(f"In {rival.label}", lambda one: _out_of(theirs, one)))
    return columns


def _out_of(tally: Tally, word: str) -> str:
    return f"{tally.times(word)} of {tally.occurred.get(word, 0)}"


def _segments(selection: Selection, word: str, found: ChangedWords, entry: Entry, rival: Entry | None) -> None:
    if not (positions := found.segments_of(word)):
        say(f"“{word}” was never changed in {entry.label}. Letter case counts.", "heading")
        return
    counts = f"deleted {_out_of(found.deleted, word)}, typed {_out_of(found.typed, word)}"
    say(f"“{word}” in {entry.label}: {counts}", "verdict")
    rule, of_people = selection.comparison.words, selection.experiment.of_people
    stored = selection.store.dialogues_on(entry.arm.id, positions[:_MOST_SEGMENTS])
    for dialogue in sorted(stored, key=lambda one: positions.index(one.segment.position)):
        if word in words_changed_in(dialogue, rule) and (edit := net_edit(dialogue, rule)):
            position = dialogue.segment.position
            address = selection.dialogues_address(position, entry, rival, dialogue.editor)
            named = {
                markup.link(f"Segment {position + 1}", address): dialogue.segment.source,
                f"Edit by {dialogue.editor}" if of_people else "Edit": markup.marked(edit, word, rule),
            }
            st.html(markup.texts(named))
    more = f"These are the {_MOST_SEGMENTS} segments where it was changed most often, of {len(positions):,}."
    note(more if len(positions) > _MOST_SEGMENTS else "", edit_note(selection))
