"""How long responses take: their distribution, by sentence length, by round, and over runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.breakdown import traits_of
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.runs import Run


class Percentile(NamedTuple):
    label: str
    share: int
    ms: float


class Waits(NamedTuple):
    label: str
    among: int | str  # a step, a range of lengths, or a run
    responses: int
    ms_median: float
    ms_p95: float


@dataclass(frozen=True)
class Latency:
    """Of the responses that `ms_median` is of. Only `by_step` has the others too."""

    percentiles: list[Percentile] = field(default_factory=list)
    by_length: list[Waits] = field(default_factory=list)
    by_step: list[Waits] = field(default_factory=list)


@dataclass(frozen=True)
class History:
    waits: list[Waits] = field(default_factory=list)
    machines: dict[int | str, str] = field(default_factory=dict)  # by run


def latency_of(experiment: Experiment[Any], comparison: Comparison) -> Latency:
    arms = [experiment.rounds(comparison, entry) for entry in comparison.entries]
    lengths, found = traits_of(arms[0]).by_length(), Latency()
    for rounds in arms:
        constraints = rounds.entry.arm.constraints
        for number, column in enumerate(rounds.times.T):
            found.by_step.extend(_summary(column, rounds.entry.label, number if constraints is None else constraints))
    for label, segments, waits in _by_system(arms):
        if len(known := waits[~np.isnan(waits)]):
            percentiles = enumerate(np.percentile(known, range(101)))
            found.percentiles.extend(Percentile(label, share, float(ms)) for share, ms in percentiles)
        for part, members in lengths.items():
            found.by_length.extend(_summary(waits[np.isin(segments, members)], label, part))
    return found


def history_of(experiment: Experiment[Any], comparison: Comparison) -> History:
    """Over the runs that had the same data and settings. Another machine is another series."""
    first, history = comparison.run, History()
    for run in comparison.store.runs():
        if run.id == first.id or (experiment.why_incomparable(first, run) is None and run.settings.batch == 1):
            alone = Comparison(comparison.store, [run])
            for label, _, waits in _by_system([experiment.rounds(alone, entry) for entry in alone.entries]):
                for summary in _summary(waits, label, run.id):
                    history.waits.append(summary)
                    history.machines[run.id] = _machine(run)
    return history


def _by_system(arms: Sequence[Rounds]) -> Iterator[tuple[str, Floats, Floats]]:
    """Each system's segments and waits, over all its arms."""
    for label in dict.fromkeys(rounds.entry.label for rounds in arms):
        its = [rounds for rounds in arms if rounds.entry.label == label]
        yield label, np.concatenate([one.segments for one in its]), np.concatenate([one.waits for one in its])


def _summary(times: Floats, label: str, among: int | str) -> list[Waits]:
    if not len(known := times[~np.isnan(times)]):
        return []
    median, p95 = map(float, np.percentile(known, [50, 95]))
    return [Waits(label, among, len(known), median, p95)]


def _machine(run: Run) -> str:
    hardware = run.provenance.hardware
    return f"{hardware['processor']}, {hardware['cores']} cores, --device {run.settings.device}"
