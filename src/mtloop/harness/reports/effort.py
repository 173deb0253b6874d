"""Quality against work and against time, step by step (Xiao et al. 2022, Table 2 and Figures 5 and 6)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.rows import curve

Row = dict[str, Any]


@dataclass(frozen=True)
class Effort:
    step: str  # what a point's step counts: constraints or round
    points: list[Row]  # label, step, cost and ms so far, bleu, and the mean response_ms of that step
    totals: list[Row]  # label, cost up to the finished text, and the bleu of that text
    post_editing: Row  # as a total, with the first_bleu that it starts from


def effort_of(comparison: Comparison, report: Report) -> Effort:
    """In the comparison's cost, which need not be the report's."""
    plain = _post_edited(comparison, report)
    points: list[Row] = []
    totals: dict[str, Row] = {}  # of several counts of constraints, the highest stands
    post_editing: Row = {
        "label": f"post-editing {plain.label}",
        "cost": None,
        "bleu": None,
        "first_bleu": None,
        "failed": 0,
    }
    for entry, row in zip(comparison.entries, report.rows, strict=True):
        if not len(rounds := Rounds(comparison.store, entry.arm.id)):
            continue
        costs, by_hand = rounds.measure(comparison.cost).T
        its_points = _points(comparison, entry, rounds, costs)
        points += its_points
        finished = row["bleu"] if comparison.experiment == "study" else 100.0
        totals[entry.label] = {"label": entry.label, "cost": float(rounds.totals(costs).mean()), "bleu": finished}
        totals[entry.label]["failed"] = row["failed"]
        if entry is plain:
            cost = (
                totals[entry.label]["cost"] if row.get("task") == "post-edit" else _by_hand(comparison, rounds, by_hand)
            )
            if cost is not None:
                post_editing |= {"cost": cost, "bleu": finished, "first_bleu": its_points[0]["bleu"]}
    return Effort(step_of(comparison), points, list(totals.values()), post_editing)


def _by_hand(comparison: Comparison, rounds: Rounds, costs: Floats) -> float | None:
    """None where it would be of other dialogues than the costs beside it, or of a response to a template."""
    if comparison.experiment == "templates" or (comparison.experiment == "import" and not rounds.known.all()):
        return None
    return float(costs[rounds.first].mean())


def step_of(comparison: Comparison) -> str:
    return "constraints" if comparison.experiment == "constraints" else "round"


def _post_edited(comparison: Comparison, report: Report) -> Entry:
    """Whose first response stands for plain post-editing: one that worked and saw no word of the reference."""
    is_study = comparison.experiment == "study"

    def rank(pair: tuple[Entry, Row]) -> int:
        entry, row = pair
        if is_study:
            return ("post-edit", "interactive", "scratch").index(row["task"])
        if entry.arm.uses == "draft":
            return 0 if entry.arm.system == "draft" else 2
        if comparison.experiment == "import":
            return 2 if row["unlogged"] else 1
        return 1 if row["given"] == "source" else 3

    return min(
        zip(comparison.entries, report.rows, strict=True),
        key=lambda pair: (rank(pair) == 3, pair[1]["failed"] * (not is_study), rank(pair)),
    )[0]


def _points(comparison: Comparison, entry: Entry, rounds: Rounds, costs: Floats) -> list[Row]:
    bleu, times = comparison.scores["bleu"], rounds.spread(rounds.facts["ms"])
    statistics = rounds.measure(bleu)
    if comparison.experiment == "import":
        statistics = statistics * rounds.known[:, None]
    referenced = statistics[:, 1:2] > 0  # the reference's length
    if comparison.experiment == "study":
        statistics = statistics * referenced
        times[:, 0] = np.nan  # first responses were made ahead
    # Times compare only within a run, and a draft takes none.
    if len(comparison.runs) > 1 or entry.arm.system == "draft":
        times[:] = np.nan
    points = []
    for point in curve(rounds, costs, times, bleu, statistics):
        timed = times[:, point["round"]][~np.isnan(times[:, point["round"]])]
        points.append(
            {
                "label": entry.label,
                "step": point["round"] if entry.arm.constraints is None else entry.arm.constraints,
                "cost": point["cost"],
                "bleu": point["bleu"] if referenced.any() else None,
                "ms": point["ms"],
                "response_ms": float(timed.mean()) if len(timed) else None,
            }
        )
    return points
