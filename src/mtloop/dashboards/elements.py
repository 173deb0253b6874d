"""Tables, charts and downloads on a page."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from mtloop.dashboards import markup
from mtloop.dashboards.charts.vega import FORMATS, Chart, drawn
from mtloop.dashboards.document import SUFFIXES, Format, run_document
from mtloop.dashboards.selection import Selection
from mtloop.harness.reports.formats import as_html
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.tables import AnyTable

_NAMES = {"markdown": "Markdown", "latex": "LaTeX", "csv": "CSV", "html": "HTML"}


def say(text: str, kind: str = "") -> None:
    st.html(markup.paragraph(text, kind))


def note(*lines: str) -> None:
    st.html(markup.notes(filter(None, lines)))


def edit_note(selection: Selection) -> str:
    """Explains a first response that is shown with its net edit."""
    if selection.experiment.of_people:
        return "Each first response is shown with what the person deleted struck out, and what is new underlined."
    return "Each first response is shown with its way to the reference: deleted text struck out, new text underlined."


def draw_tables(*tables: AnyTable) -> None:
    for table in tables:
        if table.shown:
            st.html(as_html(table))


def draw_chart(chart: Chart) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        say(chart.title, "heading")
        for form in FORMATS:
            name = f"{chart.name}.{form}"
            st.download_button(
                form.upper(), partial(drawn, chart, form), name, key=name, type="tertiary", on_click="ignore"
            )
    st.vega_lite_chart(spec=chart.spec, width="stretch", alt=chart.title)


def draw_charts(charts: Iterable[Chart]) -> None:
    """Two abreast."""
    for number, chart in enumerate(charts):
        if number % 2 == 0:
            columns = st.columns(2, gap="medium")
        with columns[number % 2]:
            draw_chart(chart)


def offer_report(selection: Selection, measure: Metric | None = None, group: str | None = None) -> None:
    report = selection.report

    def made(form: Format) -> str:
        with selection.store:  # it was closed when the page was drawn, and connects again
            return run_document(selection.comparison, report, form, measure, group)

    with st.container(horizontal=True):
        for form, suffix in SUFFIXES.items():
            st.download_button(_NAMES[form], partial(made, form), f"run-{selection.run.id}.{suffix}", on_click="ignore")
