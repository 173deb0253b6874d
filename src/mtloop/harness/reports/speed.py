"""A benchmark's table: each system's time for each kind of work, over each peer's time for a plain translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.experiments.stopwatch import ROLE, SHARE
from mtloop.harness.measures.statistics import Figure, Floats, Reduction, quantile, ratio, summed
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.report import Report, Row, report_with, values_and_intervals
from mtloop.harness.reports.rounds import Rounds

_LEAST_BATCHES = 5  # for an interval


@dataclass(frozen=True)
class Work:
    entry: Entry
    kind: str
    segments: Floats
    times: Floats  # [segments, responses], NaN where there was none
    statistics: Floats  # BLEU's
    failed: int

    @property
    def role(self) -> dict[str, Any]:
        return dict(self.entry.arm.provenance[ROLE])


def report_speed(comparison: Comparison) -> Report:
    timed = [entry for entry in comparison.entries if ROLE in entry.arm.provenance]
    if not timed:
        raise InputError(f"Run {comparison.runs[0].id} is no benchmark: see it with `mtloop report`.")
    works = [work for entry in timed for work in _works(comparison, entry)]
    return report_with(comparison, [_row(comparison, work, works) for work in works])


def _works(comparison: Comparison, entry: Entry) -> Iterator[Work]:
    rounds = Rounds(comparison.store, entry.arm.id)
    dialogues = sorted(comparison.store.dialogues(entry.arm.id).values(), key=lambda one: one.segment.position)
    times = np.full((len(dialogues), max(rounds.longest, 1)), nan)
    for row, dialogue in zip(times, dialogues, strict=True):
        row[: len(dialogue.rounds)] = [past.details.get(SHARE, nan) for past in dialogue.rounds]
    bleu, first = rounds.measure(comparison.scores["bleu"]), "draft" if entry.arm.uses == "draft" else "translation"
    yield Work(entry, first, rounds.segments, times[:, :1], bleu[rounds.first], _failed(dialogues, slice(1)))
    if rounds.longest > 1:
        yield Work(entry, "round", rounds.segments, times[:, 1:], bleu[rounds.last], _failed(dialogues, slice(1, None)))


def _failed(dialogues: Sequence[Dialogue], which: slice) -> int:
    return sum(any(past.error is not None for past in dialogue.rounds[which]) for dialogue in dialogues)


def _row(comparison: Comparison, work: Work, works: Sequence[Work]) -> Row:
    """A batch has no latency, so where there are batches it is means that compare."""
    seed, batch = comparison.settings["seed"], comparison.settings["batch"]
    alone = work.times if work.role["batch"] == 1 else np.full_like(work.times, nan)
    figures = {
        "bleu": Figure(work.segments, work.statistics, summed(comparison.scores["bleu"].total)),
        "ms_median": Figure(work.segments, alone, quantile(0.5)),
        "ms_p95": Figure(work.segments, alone, quantile(0.95)),
        "ms_mean": _by_batch(work.role["batch"], [work.times], ratio),
    }
    others = [other for other in works if other.role["peer"] and other is not work]
    if work.role["batch"] > 1 and not work.role["peer"]:  # its twin is the next arm
        later = [other for other in works if other.entry.arm.id > work.entry.arm.id and other.kind == work.kind]
        others[:0] = [twin for twin in later[:1] if twin.role["batch"] == 1]
    ratios = {other.entry.label: _ratio(work, other, batch) for other in others}
    counts = {"work": work.kind, **work.role, "segments": len(work.segments), "failed": work.failed}
    against = {name: {"value": one.value, "interval": one.interval(seed)} for name, one in ratios.items()}
    return work.entry.identity | counts | values_and_intervals(figures, seed) | {"time_over": against}


def alone_label(label: str) -> str:
    return f"{label}, one at a time"


def _ratio(ours: Work, theirs: Work, batch: int) -> Figure:
    """Both sides are resampled together, on the segments that both have."""
    shared, our_rows, their_rows = np.intersect1d(ours.segments, theirs.segments, return_indices=True)
    over, under = ours.times[our_rows], theirs.times[their_rows]
    if batch > 1:
        return _by_batch(
            batch, [over, under], lambda sums, counts: ratio(sums[:, :2], counts) / ratio(sums[:, 2:], counts)
        )
    our_median, their_median = quantile(0.5), quantile(0.5)
    return Figure(shared, over, lambda _, weights: our_median(over, weights) / their_median(under, weights))


def _by_batch(batch: int, times: Sequence[Floats], reduce: Reduction) -> Figure:
    """Over each table's sum and count of times. A batch's responses share one measurement, so are resampled as one."""
    places = np.arange(len(times[0])) // batch
    columns = [column for table in times for column in (np.nansum(table, axis=1), (~np.isnan(table)).sum(axis=1))]
    sums = np.column_stack([np.bincount(places, column) for column in columns])
    if batch > 1 and len(sums) < _LEAST_BATCHES:
        sums = sums.sum(axis=0, keepdims=True)  # one row has no interval
    timed = (sums[:, 1::2] > 0).all(axis=1)
    return Figure(np.flatnonzero(timed).astype(float), sums[timed].astype(float), reduce)
