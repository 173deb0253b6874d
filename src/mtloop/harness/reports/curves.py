"""Quality against work and against time, step by step (Xiao et al. 2022, Table 2 and Figures 5 and 6)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.latency import is_looked_up
from mtloop.harness.reports.metrics import cost_metric, curve
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.rounds import Rounds


class Point(NamedTuple):
    label: str
    step: int  # a round, or a number of constraints
    cost: float  # so far
    bleu: float | None
    ms: float | None  # so far
    response_ms: float | None  # the mean of this step's responses


class Total(NamedTuple):
    label: str
    cost: float  # up to the finished text
    bleu: float | None  # of that text
    failed: int = 0


@dataclass(frozen=True)
class Curves:
    points: list[Point]
    totals: list[Total]
    post_editing: Total | None
    first_bleu: float | None  # what plain post-editing starts from
    plain: str  # the label of the arm whose first responses those are
    all_by_hand: bool  # every arm is plain post-editing, so none is to be marked as such
    first_cost: float = 0  # of plain post-editing before its first edit: a forecast has the reading
    of_suggestions: bool = False  # responses are a few words, so their BLEU says nothing


def curves_of(experiment: Experiment[Any], comparison: Comparison, report: Report) -> Curves:
    """In the comparison's cost, which need not be the report's."""
    entries = {(entry.label, entry.arm.constraints): entry for entry in comparison.entries}
    arms = [(entries[row.label, row.constraints], row) for row in experiment.results(report).rows]
    plain, _ = min(arms, key=lambda arm: experiment.plainness(*arm))
    points: list[Point] = []
    totals: dict[str, Total] = {}  # of several counts of constraints, the highest stands
    post_editing, first_bleu, first_cost = None, None, 0.0
    for entry, row in arms:
        if not len(rounds := experiment.rounds(comparison, entry)):
            continue
        if np.isnan(cost := float(cost_metric(comparison.settings).values(rounds).table.mean())):
            continue  # this cost does not apply to the arm
        its_points = _points(rounds)
        points += its_points
        totals[entry.label] = Total(entry.label, cost, experiment.final_bleu(row), row.failed)
        if entry is plain and (by_hand := experiment.post_editing_cost(rounds, row)) is not None:
            is_measured = experiment.of_people and by_hand == cost  # people did post-edit, and the arm says so
            label = plain.label if is_measured else f"post-editing {plain.label}"
            post_editing = Total(label, by_hand, experiment.final_bleu(row))
            first_bleu = its_points[0].bleu
            first_cost = 0 if rounds.revised[rounds.first].any() else its_points[0].cost
    all_by_hand = not experiment.of_people and all(entry.arm.uses == "source" for entry in comparison.entries)
    ends, typed = list(totals.values()), comparison.typing is not None
    return Curves(points, ends, post_editing, first_bleu, plain.label, all_by_hand, first_cost, typed)


def _points(rounds: Rounds) -> list[Point]:
    entry, times = rounds.entry, rounds.times
    # Times compare only within a run.
    if len(rounds.comparison.runs) > 1 or is_looked_up(rounds.comparison.run, entry.arm):
        times = np.full_like(times, np.nan)
    reference_lengths = rounds.statistics(rounds.comparison.scores["bleu"])[:, 1]
    points = []
    for point, column in zip(curve(rounds, times), times.T, strict=True):
        timed = column[~np.isnan(column)]
        step = point["round"] if entry.arm.constraints is None else entry.arm.constraints
        bleu = point["bleu"] if reference_lengths.any() else None
        points.append(
            Point(entry.label, step, point["cost"], bleu, point["ms"], float(timed.mean()) if len(timed) else None)
        )
    return points
