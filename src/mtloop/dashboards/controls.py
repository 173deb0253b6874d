"""Widgets whose choice is in the page's address, so that a view can be shared. It also follows from page to page.

A default is no choice: it stays out of the address, so that the next run can have its own.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mtloop.dashboards import markup


def choice(label: str, key: str, options: Mapping[str, str], default: str | None = None, pin: bool = False) -> str:
    """`options` are the words for each value. With `pin` even a default is kept, as the store may change it."""
    wanted, is_from_link = _wanted(key)
    if wanted is not None and wanted not in options and is_from_link:
        st.html(markup.paragraph(f"The address asks for {key} {wanted}, which this page does not have.", "heading"))
    value = next(one for one in (wanted, default, *options) if one is not None and one in options)
    _keep(key, value if pin or wanted in options else "")
    return str(_bound(st.selectbox, label, key, value, options=list(options), format_func=options.__getitem__))


def choices(label: str, key: str, options: Mapping[str, str]) -> list[str]:
    wanted, is_from_link = _wanted(key)
    named = wanted.split(",") if wanted else []
    if (known := [value for value in named if value in options]) != named and is_from_link:
        st.html(markup.paragraph("The address names a run that cannot be compared with this one.", "heading"))
    _keep(key, ",".join(known))
    return list(_bound(st.multiselect, label, key, known, options=list(options), format_func=options.__getitem__))


def words(label: str, key: str) -> str:
    return str(_bound(st.text_input, label, key, st.query_params.get(key, ""), max_chars=200))


def step(label: str, key: str, last: int) -> int:
    wanted = st.query_params.get(key, "")
    value = min(int(wanted), last) if wanted.isdecimal() and len(wanted) < 9 else last
    return int(_bound(st.slider, label, key, value, min_value=0, max_value=last))


def _wanted(key: str) -> tuple[str | None, bool]:
    last = st.session_state.get(f"last {key}")
    wanted = st.query_params.get(key, last)
    return wanted or None, wanted != last


def _bound(widget: Any, label: str, key: str, value: Any, **options: Any) -> Any:
    def changed() -> None:
        chosen = st.session_state[f"widget {key}"]
        _keep(key, ",".join(chosen) if isinstance(chosen, list) else "" if chosen is None else str(chosen))

    st.session_state[f"widget {key}"] = value
    return widget(label, key=f"widget {key}", on_change=changed, **options)


def _keep(key: str, value: str) -> None:
    st.session_state[f"last {key}"] = value
    if not value:
        st.query_params.pop(key, None)
    elif st.query_params.get(key) != value:
        st.query_params[key] = value
