"""A benchmark's table: each system's time for each kind of work, over each peer's time for a plain translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.stopwatch import ROLE, SHARE
from mtloop.harness.measures.measure import Table
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.report import Report, Row, report_with, values_and_intervals
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.statistics import Figure, Reduction, quantile, summed


@dataclass(frozen=True)
class Work:
    entry: Entry
    kind: str
    segments: Table
    times: Table  # [segments, responses], NaN where there was none
    statistics: Table  # BLEU's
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
    seed, batched = comparison.settings["seed"], comparison.settings["batch"] > 1
    alone = work.times if work.role["batch"] == 1 else np.full_like(work.times, nan)
    figures = {
        "bleu": Figure(work.segments, work.statistics, summed(comparison.scores["bleu"].total)),
        "ms_median": Figure(work.segments, alone, quantile(0.5)),
        "ms_p95": Figure(work.segments, alone, quantile(0.95)),
        "ms_mean": Figure(work.segments, work.times, _mean),
    }
    ratios = {
        peer.entry.label: _ratio(work, peer, (_mean, _mean) if batched else (quantile(0.5), quantile(0.5)))
        for peer in works
        if peer is not work and (peer.role["peer"] or (work.role["batch"] > 1 and _is_same_alone(work, peer)))
    }
    counts = {"work": work.kind, **work.role, "segments": len(work.segments), "failed": work.failed}
    against = {name: {"value": ratio.value, "interval": ratio.interval(seed)} for name, ratio in ratios.items()}
    return work.entry.identity | counts | values_and_intervals(figures, seed) | {"time_over": against}


def alone_label(label: str) -> str:
    return f"{label}, one at a time"


def _is_same_alone(work: Work, other: Work) -> bool:
    return (other.entry.arm.system, other.kind) == (alone_label(work.entry.arm.system), work.kind)


def _ratio(ours: Work, theirs: Work, reductions: tuple[Reduction, Reduction]) -> Figure:
    """Both sides are resampled together, on the segments that both have."""
    shared, our_rows, their_rows = np.intersect1d(ours.segments, theirs.segments, return_indices=True)
    over, under = ours.times[our_rows], theirs.times[their_rows]
    return Figure(shared, over, lambda _, weights: reductions[0](over, weights) / reductions[1](under, weights))


def _mean(table: Table, weights: Table) -> Table:
    counts = weights @ (~np.isnan(table)).sum(axis=1)
    return np.asarray(weights @ np.nansum(table, axis=1) / np.where(counts > 0, counts, nan))
