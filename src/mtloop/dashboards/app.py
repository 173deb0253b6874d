"""The dashboard's frame: its store, and its pages."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mtloop.dashboards.document import STYLE
from mtloop.dashboards.elements import say
from mtloop.dashboards.views import dialogues, effort_curves, head_to_head, latency, post_editing, runs, studies
from mtloop.harness.core.errors import InputError
from mtloop.harness.store.address import concealed
from mtloop.harness.store.database import NoDatabaseError
from mtloop.harness.store.runs import Store

PAGES = {
    "Runs": runs.show,
    "Head to head": head_to_head.show,
    "Effort": effort_curves.show,
    "Post-editing": post_editing.show,
    "Latency": latency.show,
    "Dialogues": dialogues.show,
    "Studies": studies.show,
}
_ROOM = '[data-testid="stMainBlockContainer"] { padding: 3rem 2.5rem; }'


def draw(db: str) -> None:
    st.set_page_config("mtloop", layout="wide")
    pages = [
        st.Page(partial(_page, db, title, show), title=title, url_path=title.lower().replace(" ", "-"))
        for title, show in PAGES.items()
    ]
    st.navigation(pages).run()


def _page(db: str, title: str, show: Callable[[Store], None]) -> None:
    st.html(f"<style>{STYLE}{_ROOM}</style>")
    st.header(title, anchor=False)
    try:
        if _has_runs(db):
            show(_store(db))
        else:
            _empty(db)
    except InputError as error:
        say(str(error))


@st.cache_resource(show_spinner=False)
def _store(db: str) -> Store:
    return Store(db)


def _has_runs(db: str) -> bool:
    try:
        return bool(_store(db).runs())
    except NoDatabaseError:
        return False


@st.fragment(run_every=runs.REFRESH_SECONDS)
def _empty(db: str) -> None:
    if _has_runs(db):
        st.rerun()
    say(f"There are no runs in {concealed(db)} yet. Make one, with that as its --db, and it appears here:")
    commands = ["mtloop demo", "mtloop simulate --system lcd --system bitiimt --source test.en --reference test.de"]
    st.code("\n".join([*commands, "mtloop study init my-study"]), "bash")
