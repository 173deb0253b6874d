"""The page Runs."""

import json

import streamlit as st

from mtloop.catalogue import summary_of
from mtloop.dashboards import controls
from mtloop.dashboards.elements import draw_tables, note, say
from mtloop.dashboards.selection import described, select
from mtloop.harness.reports.tables import runs_table
from mtloop.harness.store.runs import Store

REFRESH_SECONDS = 3
_MOST_LISTED = 100


def show(store: Store) -> None:
    selection = select(store, several=False)
    run, top = selection.run, st.container()
    wanted = controls.words("Filter by name, experiment, pair, file or system", "filter")
    _listing(store, wanted.casefold().split())
    say(f"Run {described(run)}", "heading")

    def rename() -> None:
        store.name_run(run.id, st.session_state[f"name {run.id}"])

    st.text_input("Name", run.name or "", max_chars=100, key=f"name {run.id}", on_change=rename)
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


@st.fragment(run_every=REFRESH_SECONDS)
def _listing(store: Store, wanted: list[str]) -> None:
    def matches(*described: object) -> bool:
        return all(word in str(described).casefold() for word in wanted)

    found = [
        run
        for run in reversed(store.runs())
        if matches(run.name or "", run.experiment, run.settings.pair, run.settings.source, run.settings.systems)
    ]
    draw_tables(runs_table("Runs", [summary_of(store, run) for run in found[:_MOST_LISTED]]))
    if not 0 < len(found) <= _MOST_LISTED:
        note(f"These are the latest {_MOST_LISTED} of {len(found)}." if found else "No run matches.")
