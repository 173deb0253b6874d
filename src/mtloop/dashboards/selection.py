"""The runs that a page shows, as the sidebar chooses them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from mtloop.catalogue import experiment_of, why_incomparable
from mtloop.dashboards import controls, markup
from mtloop.dashboards.charts.palette import Palette
from mtloop.harness.core.errors import InputError
from mtloop.harness.measures.costs import BUILT_IN_COSTS
from mtloop.harness.reports.comparison import OF_TIMES, Entry
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.verdict import sample_caveat
from mtloop.harness.store.cache import state_of
from mtloop.harness.store.runs import Run, Store

Result = TypeVar("Result")

# Keys of the address whose values mean something only within one run.
_WITHIN_RUN = ("with", "baseline", "pool", "rule", "group", "system", "segment", "left", "right", "round", "word")
_OF_ONE_VIEW = ("search", "segment", "left", "right", "round", "word")  # a link leaves them behind


class Selection:
    """`scope` begins the keys of its choices in the address. It is empty for the run that all pages share."""

    def __init__(self, store: Store, runs: list[Run], scope: str = "", **changes: Any) -> None:
        self.store, self.runs, self.run, self.scope = store, runs, runs[0], scope
        self.experiment = experiment_of(self.run)
        self.comparison = self.experiment.comparison(store, runs, **changes)
        self.palette = Palette(self.comparison)
        self._state = state_of(store, runs)

    def but(self, **changes: Any) -> "Selection":
        return Selection(self.store, self.runs, self.scope, **self.comparison.reporting.model_dump() | changes)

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

    def key_of(self, entry: Entry) -> str:
        """Its name in the address, which stays the same when other runs are set beside it."""
        system = entry.arm.system
        return system + entry.label.removeprefix(system).removeprefix(f" (run {self.run.id})")

    def baseline(self, group: str = "") -> Entry:
        """A ranking's is its best system, which takes all their rounds to find."""
        label = self.remembered(["baseline", group], lambda: self.experiment.baseline(self.comparison, group).label)
        return next(entry for entry in self.comparison.group(group) if entry.label == label)

    def ranked(self, group: str) -> list[Entry]:
        """In the order of the report's rows."""
        places = {row.label: at for at, row in enumerate(self.experiment.results(self.report).rows)}
        return sorted(self.comparison.group(group), key=lambda entry: places[entry.label])

    def address(self, page: str, **choices: object) -> str:
        """Of another page, on these runs."""
        kept = {key: value for key, value in st.query_params.to_dict().items() if key not in _OF_ONE_VIEW}
        if self.scope:
            kept = {key: value for key, value in kept.items() if key not in _WITHIN_RUN}
            kept |= {key: kept.get(self.scope + key, "") for key in ("with", "cost")} | {"run": str(self.run.id)}
        return f"{page}?{urlencode({key: value for key, value in (kept | choices).items() if value != ''})}"

    def dialogues_address(self, position: int, left: Entry, right: Entry | None = None, person: str = "") -> str:
        """`person` is of the left side."""
        sides = self.side_key(left, person), self.side_key(right) if right else ""
        return self.address("dialogues", segment=position + 1, left=sides[0], right=sides[1])

    def side_key(self, entry: Entry, person: str = "") -> str:
        return self.side_name(self.key_of(entry), entry, person)

    def side_name(self, system: str, entry: Entry, person: str) -> str:
        """What tells a dialogue from the others on its segment."""
        if self.experiment.of_people:
            return f"{system}, {person}" if person else system
        return system if entry.arm.constraints is None else f"{system}, {entry.arm.group}"

    def chosen_group(self) -> str:
        names = self.experiment.groups(self.report)
        if len(names) == 1:
            return names[0]
        groups = {name or "none": name or "given no words of the reference" for name in names}
        with st.sidebar:
            chosen = controls.choice("Systems", "group", groups)
        return "" if chosen == "none" else chosen

    def chosen_measure(self) -> Metric | None:
        """None while there is no figure."""
        if not (offered := {metric.key: metric for metric in self.experiment.rankings(self.report)}):
            return None
        with st.sidebar:
            names = {key: metric.name for key, metric in offered.items()}
            return offered[controls.choice("Measure", f"{self.experiment.name}_by", names)]

    def chosen_entry(
        self, label: str, key: str, offered: Iterable[Entry], default: Entry | None = None, resets: Sequence[str] = ()
    ) -> Entry:
        """The first stands in for a default that is not offered."""
        entries = {self.key_of(entry): entry for entry in offered}
        labels = {key: entry.label for key, entry in entries.items()}
        elsewhere = [self.key_of(entry) for entry in self.comparison.entries]
        usual = self.key_of(default) if default else None
        return entries[controls.choice(label, self.scope + key, labels, usual, resets, elsewhere)]

    def with_chosen_cost(self) -> "Selection":
        names = {name: name for name in (*BUILT_IN_COSTS, *self.comparison.own_costs)}
        with st.sidebar:
            cost = controls.choice("Cost definition", f"{self.scope}cost", names, self.comparison.reporting.cost)
        return self.but(cost=cost)

    def with_chosen_baseline(self, offered: Sequence[Entry]) -> "Selection":
        """By default the run's own baseline, if that is among those offered, or else the first of them."""
        with st.sidebar:
            chosen = self.chosen_entry("Baseline", "baseline", offered, self.baseline(offered[0].arm.group))
        return self if chosen == self.baseline(chosen.arm.group) else self.but(baseline=chosen.label)


@st.cache_data(max_entries=64, show_spinner="Adding up the rounds…")
def _remembered(key: str, _make: Callable[[], Any]) -> Any:
    return _make()


def select(store: Store, experiment: type[Experiment[Any]] | None = None, several: bool = True) -> Selection:
    """By default the latest run, of `experiment` if one is named.

    Where the shared run is of another experiment, the page has choices of its own, and leaves the shared ones alone.
    """
    stored = {str(run.id): run for run in reversed(store.runs())}
    offered = {key: run for key, run in stored.items() if not experiment or isinstance(experiment_of(run), experiment)}
    if experiment and not offered:
        raise InputError(f"This page shows the runs of “mtloop {experiment.made_by}”, and the store has none yet.")
    if not (shared := st.query_params.get("run")):  # a later run must not take its place
        st.query_params["run"] = next(iter(offered))
        st.rerun()
    scope = f"{experiment.name}_" if experiment and shared in stored.keys() - offered.keys() else ""
    with st.sidebar:
        names, resets = {key: described(run) for key, run in offered.items()}, [scope + key for key in _WITHIN_RUN]
        first = offered[controls.choice("Run", f"{scope}run", names, resets=resets)]
        alike = {
            key: names[key] for key, run in offered.items() if run is not first and not why_incomparable(first, run)
        }
        can_compare = several and (alike or f"{scope}with" in st.query_params)
        others = controls.choices("Compare with", f"{scope}with", alike, resets=["round"]) if can_compare else []
    # Pages look into each stored condition, with its times as measured. Only Studies pools them or applies a rule.
    as_measured = {key: "none" for key in OF_TIMES if first.settings.json.get(key)}
    selection = Selection(store, [first, *(offered[key] for key in others)], scope, **as_measured)
    remarks = [f"This page cannot show run {shared}, so it shows run {first.id}." if scope else ""]
    for run in selection.runs:
        remarks += [run.provenance.caveat, sample_caveat(run)]
        if not run.finished:
            remarks.append(f"Run {run.id}: {selection.experiment.progress_note(store.is_running(run))}")
    if said := " ".join(dict.fromkeys(filter(None, remarks))):
        st.html(markup.paragraph(said))
    return selection


def described(run: Run) -> str:
    return f"{run.id}: {run.name or run.settings.title or Path(run.settings.source).name} ({run.experiment})"
