"""The page Runs."""

import json

import streamlit as st

from mtloop.catalogue import summary_of
from mtloop.dashboards import controls
from mtloop.dashboards.elements import draw_tables, note, say
from mtloop.dashboards.selection import described, select
from mtloop.harness.reports.tables import runs_table
from mtloop.harness.store.runs import Run, Store

_MOST_LISTED = 100


def show(store: Store) -> None:
    selection = select(store, several=False)
    run, top = selection.run, st.container()
    wanted = controls.words("Filter by name, title, experiment, pair, file or system", "filter")
    _listing(store, wanted.casefold().split())
    say(f"Run {described(run)}", "heading")
    _offer_name(store, run)
    if command := selection.experiment.command(run):
        note("To repeat it, from the folder where it was made:")
        st.code(command, "bash", wrap_lines=True)
    else:
        note("It was made from Python, with objects that no command can name.")
    systems = {arm.system: arm.provenance for arm in store.arms(run.id)}
    with st.expander("Settings and provenance"):
        facts = {"settings": run.settings.json, **run.provenance.json, "systems": systems}
        st.code(json.dumps(facts, indent=2, ensure_ascii=False), "json", wrap_lines=True)
    with top:  # last, as a run that is under way has new rounds to score
        say(f"Run {run.id}: {selection.experiment.headline(selection.report)}", "verdict")


def _offer_name(store: Store, run: Run) -> None:
    # With this key, a name that was typed for a run of a store since replaced, or renamed elsewhere, is dropped.
    typed = st.text_input("Name", run.name or "", max_chars=100, key=f"name {run.id} {run.started} {run.name}")
    if typed.strip() != (run.name or ""):
        store.name_run(run.id, typed)
        st.rerun()


def _listing(store: Store, wanted: list[str]) -> None:
    def matches(run: Run) -> bool:
        settings = run.settings
        facts = [run.name, settings.title, run.experiment, settings.pair, settings.source, *settings.systems]
        return all(word in " ".join(filter(None, facts)).casefold() for word in wanted)

    found = list(filter(matches, reversed(store.runs())))
    listed = [summary_of(store, run) | {"name": run.name or run.settings.title} for run in found[:_MOST_LISTED]]
    draw_tables(runs_table("Runs", listed))
    if not 0 < len(found) <= _MOST_LISTED:
        note(f"These are the latest {_MOST_LISTED} of {len(found)}." if found else "No run matches.")
