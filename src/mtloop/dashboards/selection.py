"""The runs that a page shows, as the sidebar chooses them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from mtloop.catalogue import experiment_of, why_incomparable
from mtloop.dashboards import controls, markup
from mtloop.dashboards.charts.palette import Palette
from mtloop.harness.core.errors import InputError
from mtloop.harness.measures.costs import COSTS
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.cache import state_of
from mtloop.harness.store.runs import Run, Store

Result = TypeVar("Result")


class Selection:
    def __init__(self, store: Store, runs: list[Run], **changes: Any) -> None:
        self.store, self.runs, self.run = store, runs, runs[0]
        self.comparison = Comparison(store, runs, **changes)
        self.experiment = experiment_of(self.run)
        self.palette = Palette(self.comparison)
        self._state = state_of(store, runs)

    def but(self, **changes: Any) -> "Selection":
        return Selection(self.store, self.runs, **self.comparison.reporting.model_dump() | changes)

    @property
    def report(self) -> Report:
        return self.remembered("report", lambda: self.experiment.report(self.comparison))

    def rounds(self, entry: Entry) -> Rounds:
        return self.experiment.rounds(self.comparison, entry)

    def remembered(self, what: object, make: Callable[[], Result]) -> Result:
        """Until the runs change."""
        key = repr([what, [run.id for run in self.runs], self.comparison.reporting, self._state])
        result: Result = _remembered(key, make)
        return result

    def with_chosen_cost(self) -> "Selection":
        with st.sidebar:
            names = {name: name for name in (*COSTS, *self.comparison.own_costs)}
            return self.but(cost=controls.choice("Cost definition", "cost", names, self.comparison.reporting.cost))

    def with_chosen_baseline(self, group: str = "") -> "Selection":
        labels = {entry.label: entry.label for entry in self.comparison.group(group)}
        default = self.comparison.baseline(group).label
        with st.sidebar:
            chosen = controls.choice("Baseline", "baseline", labels, default)
        return self if chosen == default else self.but(baseline=chosen)


@st.cache_data(max_entries=64, show_spinner="Adding up the rounds…")
def _remembered(key: str, _make: Callable[[], Any]) -> Any:
    return _make()


def select(store: Store, experiment: type[Experiment[Any]] | None = None, several: bool = True) -> Selection:
    """By default the latest run, of `experiment` if one is named."""
    offered = {
        str(run.id): run for run in reversed(store.runs()) if not experiment or run.experiment == experiment.name
    }
    if experiment and not offered:
        raise InputError(f"This page shows the runs of “mtloop {experiment.made_by}”, and the store has none yet.")
    with st.sidebar:
        first = offered[controls.choice("Run", "run", {key: described(run) for key, run in offered.items()}, pin=True)]
        alike = {
            key: described(run) for key, run in offered.items() if run is not first and not why_incomparable(first, run)
        }
        others = (
            controls.choices("Compare with", "with", alike) if several and (alike or "with" in st.query_params) else []
        )
    if caveat := first.provenance.caveat:
        st.html(markup.paragraph(caveat))
    return Selection(store, [first, *(offered[key] for key in others)])


def described(run: Run) -> str:
    return f"{run.id}: {run.name or run.settings.title or Path(run.settings.source).name} ({run.experiment})"
