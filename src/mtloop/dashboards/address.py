"""Widgets whose choice is in the page's address, so that a view can be shared. It also follows from page to page."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mtloop.dashboards import markup


def choice(label: str, key: str, options: Mapping[str, str], default: str | None = None) -> str:
    """`options` are the words for each value. Select boxes show them as plain text."""
    wanted = st.query_params.get(key, st.session_state.get(f"last {key}"))
    if wanted not in options:
        if key in st.query_params and wanted != st.session_state.get(f"last {key}"):
            st.html(markup.paragraph(f"The address asks for {key} {wanted}, which this page does not have.", "heading"))
        wanted = default if default in options else next(iter(options))
    return str(_bound(st.selectbox, label, key, wanted, options=list(options), format_func=options.__getitem__))


def choices(label: str, key: str, options: Mapping[str, str]) -> list[str]:
    wanted = st.query_params.get(key, st.session_state.get(f"last {key}", "")).split(",")
    known = [value for value in wanted if value in options]
    if key in st.query_params and st.query_params[key] != st.session_state.get(f"last {key}") and known != wanted:
        st.html(markup.paragraph("The address names a run that cannot be compared with this one.", "heading"))
    return list(_bound(st.multiselect, label, key, known, options=list(options), format_func=options.__getitem__))


def words(label: str, key: str) -> str:
    return str(_bound(st.text_input, label, key, st.query_params.get(key, ""), max_chars=200))


def step(label: str, key: str, last: int) -> int:
    wanted = st.query_params.get(key, "")
    value = min(int(wanted), last) if wanted.isdecimal() and len(wanted) < 9 else last
    return int(_bound(st.slider, label, key, value, min_value=0, max_value=last))


def _bound(widget: Any, label: str, key: str, value: Any, **options: Any) -> Any:
    st.session_state[f"widget {key}"] = value
    _keep(key)
    return widget(label, key=f"widget {key}", on_change=_keep, args=(key,), **options)


def _keep(key: str) -> None:
    value = st.session_state[f"widget {key}"]
    st.session_state[f"last {key}"] = spelled = ",".join(value) if isinstance(value, list) else str(value)
    if not spelled:
        st.query_params.pop(key, None)
    elif st.query_params.get(key) != spelled:
        st.query_params[key] = spelled
