"""How long responses take: their distribution, by sentence length, by round, and over runs."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mtloop.harness.core.fields import Json
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.breakdown import traits_of
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.runs import Arm, Run

_LOOKED_UP = ("draft", "outputs")  # kinds of system
_LONGEST_VALUE = 60  # characters of a setting that is spelled out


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


class PastWaits(NamedTuple):
    """A system in one run. Its `series` is its label, and the settings in which its runs differ."""

    run: int
    system: str
    label: str
    series: str
    ms_median: float
    machine: str


def latency_of(experiment: Experiment[Any], comparison: Comparison) -> Latency:
    arms = [experiment.rounds(comparison, entry) for entry in comparison.entries]
    lengths, found = traits_of(arms[0]).by_length(), Latency()
    arms = [rounds for rounds in arms if not is_looked_up(comparison.run, rounds.entry.arm)]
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


def history_of(experiment: Experiment[Any], comparison: Comparison) -> list[PastWaits]:
    """Over this run and the finished ones that did the same work. Whatever may change a system's speed parts it."""
    first, found = comparison.run, []
    for run in comparison.store.runs():
        if run.id == first.id or (run.finished and experiment.why_incomparable(first, run) is None):
            alone = Comparison(comparison.store, [run])
            timed = [entry for entry in alone.entries if not is_looked_up(run, entry.arm)]
            arms = {entry.label: entry.arm for entry in timed}
            for label, _, waits in _by_system([experiment.rounds(alone, entry) for entry in timed]):
                for summary in _summary(waits, label, run.id):
                    past = PastWaits(run.id, arms[label].system, label, label, summary.ms_median, _machine(run))
                    found.append((past, _setup(run, arms[label])))
    return [
        past._replace(series=_series(past.label, setup, [its for other, its in found if other.label == past.label]))
        for past, setup in found
    ]


def is_looked_up(run: Run, arm: Arm) -> bool:
    """Whether its responses were made beforehand, so that their time says nothing about any system."""
    return _named(run, arm).partition(":")[0] in _LOOKED_UP


def _named(run: Run, arm: Arm) -> str:
    return dict(zip(run.settings.systems, run.settings.named, strict=False)).get(arm.system) or arm.system


def _setup(run: Run, arm: Arm) -> Json:
    settings = {key: getattr(run.settings, key) for key in ("precision", "shortlist", "device")}
    return settings | arm.provenance | {"machine": _machine(run), "named": _named(run, arm)}


def _series(label: str, setup: Json, setups: Sequence[Json]) -> str:
    def spelled(key: str, one: Json) -> str:
        value = one.get(key)
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
        return f"{key} {text if len(text) <= _LONGEST_VALUE else hashlib.sha256(text.encode()).hexdigest()[:6]}"

    def variants(keys: Sequence[str]) -> int:
        return len({tuple(spelled(key, one) for key in keys) for one in setups})

    differing = [key for key in dict.fromkeys(key for one in setups for key in one) if variants([key]) > 1]
    # How a system was named mostly repeats its other settings.
    if variants(others := [key for key in differing if key != "named"]) == variants(differing):
        differing = others
    return f"{label} ({', '.join(spelled(key, setup) for key in differing)})" if differing else label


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
    return f"{hardware['processor']}, {hardware['cores']} cores"
