"""The runs that a page shows, as the sidebar chooses them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from mtloop.dashboards import address, markup
from mtloop.dashboards.charts.palette import Palette
from mtloop.harness.core.errors import InputError
from mtloop.harness.measures.costs import DEFINITIONS
from mtloop.harness.reports.comparison import Comparison, why_incomparable
from mtloop.harness.reports.keeping import state_of
from mtloop.harness.reports.report import Report
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.reporting import report_of

Result = TypeVar("Result")


class Selection:
    def __init__(self, store: Store, runs: list[Run], **changes: Any) -> None:
        self.store, self.runs, self.run = store, runs, runs[0]
        self.comparison = Comparison(store, runs, **changes)
        self.palette = Palette(self.comparison)
        self._state = state_of(store, runs)

    def but(self, **changes: Any) -> "Selection":
        return Selection(self.store, self.runs, **self.comparison.reporting.model_dump() | changes)

    @property
    def report(self) -> Report:
        return self.remembered("report", lambda: report_of(self.comparison))

    def remembered(self, what: object, make: Callable[[], Result]) -> Result:
        """Until the runs change."""
        key = repr([what, [run.id for run in self.runs], self.comparison.reporting, self._state])
        result: Result = _remembered(key, make)
        return result

    def with_chosen_cost(self) -> "Selection":
        with st.sidebar:
            names = {name: name for name in DEFINITIONS}
            return self.but(cost=address.choice("Cost definition", "cost", names, self.comparison.reporting.cost))

    def with_chosen_baseline(self, group: str = "") -> "Selection":
        labels = {entry.label: entry.label for entry in self.comparison.group(group)}
        default = self.comparison.baseline(group).label
        with st.sidebar:
            chosen = address.choice("Baseline", "baseline", labels, default)
        return self if chosen == default else self.but(baseline=chosen)


@st.cache_data(max_entries=64, show_spinner="Adding up the rounds…")
def _remembered(key: str, _make: Callable[[], Any]) -> Any:
    return _make()


def select(store: Store, experiment: str | None = None, several: bool = True) -> Selection:
    """By default the latest run, of `experiment` if one is named."""
    offered = {str(run.id): run for run in reversed(store.runs()) if experiment in (None, run.experiment)}
    if not offered:
        command = "study create" if experiment == "study" else experiment
        raise InputError(f"This page shows the runs of “mtloop {command}”, and the store has none yet.")
    with st.sidebar:
        first = offered[address.choice("Run", "run", {key: described(run) for key, run in offered.items()}, pin=True)]
        alike = {
            key: described(run) for key, run in offered.items() if run is not first and not why_incomparable(first, run)
        }
        others = (
            address.choices("Compare with", "with", alike) if several and (alike or "with" in st.query_params) else []
        )
    if caveat := first.provenance.get("caveat"):
        st.html(markup.paragraph(caveat))
    return Selection(store, [first, *(offered[key] for key in others)])


def described(run: Run) -> str:
    return f"{run.id}: {run.name or run.settings.get('title') or Path(run.settings['source']).name} ({run.experiment})"
