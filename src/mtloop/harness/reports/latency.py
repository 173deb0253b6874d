"""How long responses take: their distribution, by sentence length, by round, and over runs."""

from typing import Any

import numpy as np

from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.breakdown import traits_of
from mtloop.harness.reports.comparison import Comparison, why_incomparable
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.runs import Run

Row = dict[str, Any]


def latency_of(comparison: Comparison) -> dict[str, list[Row]]:
    """Of the responses that `ms_median` is of. Only `by_step` has the others too."""
    lengths = traits_of(comparison).by_length()
    found: dict[str, list[Row]] = {"shares": [], "by_length": [], "by_step": []}
    timed: dict[str, list[tuple[Floats, Floats]]] = {}
    for entry in comparison.entries:
        rounds = Rounds(comparison.store, entry.arm.id)
        times = rounds.spread(rounds.facts["ms"])
        if comparison.experiment == "study":
            times[:, 0] = np.nan  # first responses were made ahead
        for number, column in enumerate(times.T):
            step = number if entry.arm.constraints is None else entry.arm.constraints
            found["by_step"] += _summary(column, label=entry.label, step=step)
        timed.setdefault(entry.label, []).append((rounds.segments, _waits(times, comparison.experiment)))
    for label, parts in timed.items():
        segments, waits = (np.concatenate(side) for side in zip(*parts, strict=True))
        if len(known := waits[~np.isnan(waits)]):
            percentiles = enumerate(np.percentile(known, range(101)))
            found["shares"] += [{"label": label, "share": share, "ms": float(ms)} for share, ms in percentiles]
        for part, members in lengths.items():
            found["by_length"] += _summary(waits[np.isin(segments, members)], label=label, part=part)
    return found


def history_of(comparison: Comparison) -> list[Row]:
    """Over the runs that had the same data and settings. Another machine is another series."""
    store, first = comparison.store, comparison.runs[0]
    rows = []
    for run in store.runs():
        if run.id == first.id or (why_incomparable(first, run) is None and run.settings["batch"] == 1):
            by_system: dict[str, list[Floats]] = {}
            for entry in Comparison(store, [run]).entries:
                rounds = Rounds(store, entry.arm.id)
                by_system.setdefault(entry.label, []).append(_waits(rounds.spread(rounds.facts["ms"]), run.experiment))
            for label, parts in by_system.items():
                waits = np.concatenate([part.ravel() for part in parts])
                rows += _summary(waits, label=label, run=run.id, machine=_machine(run))
    return rows


def _waits(times: Floats, experiment: str) -> Floats:
    """In a dialogue, the wait is for the response to a revision."""
    return times[:, 1:] if experiment in ("simulate", "study") else times


def _summary(times: Floats, **identity: Any) -> list[Row]:
    if not len(known := times[~np.isnan(times)]):
        return []
    median, p95 = map(float, np.percentile(known, [50, 95]))
    return [identity | {"responses": len(known), "ms_median": median, "ms_p95": p95}]


def _machine(run: Run) -> str:
    hardware = run.provenance["hardware"]
    return f"{hardware['processor']}, {hardware['cores']} cores, --device {run.settings.get('device', 'auto')}"
