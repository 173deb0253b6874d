"""The dashboard's frame: its pages, its store, and the watch for changes in that store."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import NamedTuple

import streamlit as st

from mtloop.dashboards.document import STYLE
from mtloop.dashboards.elements import say
from mtloop.dashboards.views import (
    dialogues,
    effort_curves,
    head_to_head,
    jobs,
    latency,
    post_editing,
    runs,
    studies,
    wins_and_losses,
    words,
)
from mtloop.harness.core.errors import InputError
from mtloop.harness.store.address import concealed
from mtloop.harness.store.cache import state_of
from mtloop.harness.store.database import NoDatabaseError
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import progress_of


class _Page(NamedTuple):
    title: str
    show: Callable[[Store], None]
    is_live: bool = False  # it redraws itself as the store changes, where the others only say that they are old


class _StoreState(NamedTuple):
    runs: frozenset[str] = frozenset()  # told by their start too, as another store has the same numbers
    work: str = ""


_PAGES = (
    _Page("Runs", runs.show, is_live=True),
    _Page("Head to head", head_to_head.show),
    _Page("Wins and losses", wins_and_losses.show),
    _Page("Words", words.show),
    _Page("Effort", effort_curves.show),
    _Page("Job", jobs.show),
    _Page("Post-editing", post_editing.show),
    _Page("Latency", latency.show),
    _Page("Dialogues", dialogues.show),
    _Page("Studies", studies.show, is_live=True),
)
_WATCH_SECONDS = 3
_REST = 2  # times as long as a page took to draw, so that a large run leaves the processor to its systems
_FRAME_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 4.5rem 2rem 3rem; }
[data-testid="stColumn"] { min-width: min(100%, 24rem); }
[data-testid="stMain"] iframe { color-scheme: inherit; }
.st-key-pages { gap: 0.4rem; margin-bottom: 1rem; }
"""


def draw(db: str) -> None:
    st.set_page_config("mtloop", layout="wide", initial_sidebar_state=256)
    pages = [
        st.Page(partial(_draw_page, db, page), title=page.title, url_path=page.title.lower().replace(" ", "-"))
        for page in _PAGES
    ]
    chosen = st.navigation(pages, position="hidden")  # Streamlit's own links would drop the choices from the address
    with st.sidebar.container(key="pages"):
        for page in pages:
            st.page_link(page, query_params=st.query_params.to_dict(), width="stretch")
    chosen.run()


def _draw_page(db: str, page: _Page) -> None:
    """The store is opened anew each time, so that no connection outlives a file that was replaced."""
    st.html(f"<style>{STYLE}{_FRAME_STYLE}</style>")
    top = st.container(horizontal=True, vertical_alignment="center")
    top.header(page.title, anchor=False)
    started, state = monotonic(), _state(db)
    try:
        with Store(db) as store:
            page.show(store) if store.runs() else _say_how_to_fill(db)
    except NoDatabaseError:
        _say_how_to_fill(db)
    except InputError as error:
        say(str(error))
    with top.container(horizontal=True, vertical_alignment="center", width="content"):
        redraw_at = monotonic() + _REST * (monotonic() - started) if page.is_live or not state.runs else None
        _watch(db, state, redraw_at)


@st.fragment(run_every=_WATCH_SECONDS)
def _watch(db: str, drawn: _StoreState, redraw_at: float | None) -> None:
    if (state := _state(db)) == drawn:
        return
    if not drawn.runs <= state.runs or (redraw_at is not None and monotonic() >= redraw_at):
        st.rerun()
    st.caption("The store has changed since this page was drawn.", width="content")
    if st.button("Refresh"):
        st.rerun()


def _state(db: str) -> _StoreState:
    try:
        with Store(db) as store:
            stored = store.runs()
            people = [progress_of(store, run.id) for run in stored if not run.finished]
            work = repr([state_of(store, stored), [run.name for run in stored], people])
            return _StoreState(frozenset(f"{run.id} {run.started}" for run in stored), work)
    except InputError as error:
        return _StoreState(work=str(error))


def _say_how_to_fill(db: str) -> None:
    say(f"There are no runs in {concealed(db)} yet. Make one, with that as its --db, and it appears here:")
    commands = ["mtloop demo", "mtloop simulate --system lcd --system bitiimt --source test.en --reference test.de"]
    st.code("\n".join([*commands, "mtloop study init my-study"]), "bash")
