"""Widgets whose choice is kept only in the page's address, so that a view can be shared and Back undoes a choice.

A default is no choice: it stays out of the address, so that the next run can have its own.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from uuid import uuid4

import streamlit as st

from mtloop.dashboards import markup


def choice(
    label: str,
    key: str,
    options: Mapping[str, str],
    default: str | None = None,
    resets: Sequence[str] = (),
    elsewhere: Collection[str] = (),
) -> str:
    """`options` are the words for each value.

    A new choice drops the choices whose keys are in `resets`. `elsewhere` are values that only other views offer:
    they stay in the address without remark.
    """
    wanted = st.query_params.get(key)
    if wanted and wanted not in options and wanted not in elsewhere:
        st.html(markup.paragraph(f"The address asks for {key} {wanted}, which this page does not have.", "heading"))
    value = next(one for one in (wanted, default, *options) if one is not None and one in options)
    bound = _bound(key, value, options, str, resets)
    return str(st.selectbox(label, list(options), list(options).index(value), options.__getitem__, **bound))


def choices(label: str, key: str, options: Mapping[str, str], resets: Sequence[str] = ()) -> list[str]:
    named = list(dict.fromkeys(filter(None, st.query_params.get(key, "").split(","))))
    if (known := [value for value in named if value in options]) != named:
        st.html(markup.paragraph("The address names a run that cannot be compared with this one.", "heading"))
    bound = _bound(key, known, options, ",".join, resets)
    return st.multiselect(label, list(options), known, options.__getitem__, **bound)


def words(label: str, key: str, resets: Sequence[str] = ()) -> str:
    value = st.query_params.get(key, "")
    return str(st.text_input(label, value, max_chars=200, **_bound(key, value, None, str, resets)))


def step(label: str, key: str, last: int) -> int:
    """The last is the default."""
    wanted = st.query_params.get(key, "")
    value = min(int(wanted), last) if wanted.isdecimal() and len(wanted) < 9 else last
    bound = _bound(key, value, last, lambda chosen: "" if chosen == last else str(chosen))
    return int(st.slider(label, 0, last, value, **bound))


def _bound(
    key: str, value: object, offered: object, spelled: Callable[[Any], str], resets: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments that make a widget write to the address.

    Where anything but the reader has changed its value or its offer, a new widget takes its place. The browser goes on
    sending the old one's value until the page is drawn, and Streamlit reports that as a change: it is no choice.
    """
    widget, last_offered = st.session_state.get(f"drawn {key}", (key, None))
    if widget not in st.session_state or (st.session_state[widget], last_offered) != (value, offered):
        widget = f"{key} {uuid4().hex}"
    st.session_state[f"drawn {key}"] = widget, offered

    def changed() -> None:
        if st.session_state[f"drawn {key}"][0] != widget or (chosen := st.session_state.get(widget, value)) == value:
            return
        address = st.query_params.to_dict() | dict.fromkeys(resets, "")
        address[key] = "" if chosen is None else spelled(chosen)
        # All at once, as each change is a step in the browser's history.
        st.query_params.from_dict({name: text for name, text in address.items() if text})

    return {"key": widget, "on_change": changed}
