"""Whether the quickest system by a forecast stays so under other rates for rereading, and at other waits.

The dialogues stay as they were stored. Only their price changes.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from mtloop.harness.measures.effort.forecast import PARTS
from mtloop.harness.reports.report import Sensitivity, WaitRange
from mtloop.harness.reports.rounds import Rounds

BY_HAND = "plain post-editing"  # the rival of a system that is alone
FACTORS = {"halved": 0.5, "doubled": 2}

_DIGITS = 9  # of a second; costs that agree so far are a tie
_REREADING, _WAITING = PARTS.index("rereading"), PARTS.index("waiting")


class Contender(NamedTuple):
    """Means per segment."""

    label: str
    seconds: float  # in all, with the next two
    rereading: float = 0
    waiting: float = 0
    requests: float = 0

    def with_rereading(self, factor: float) -> float:
        return round(self.seconds + (factor - 1) * self.rereading, _DIGITS)

    @property
    def work(self) -> float:
        return round(self.seconds - self.waiting, _DIGITS)


def sensitivities(arms: Sequence[Rounds]) -> Iterator[Sensitivity]:
    """For each group of arms that has an interactive system, if the cost is a forecast."""
    for group in dict.fromkeys(one.entry.arm.group for one in arms if _is_interactive(one)):
        if len(contenders := _contenders([one for one in arms if one.entry.arm.group == group])) > 1:
            yield sensitivity_of(contenders, group)


def sensitivity_of(contenders: Sequence[Contender], group: str = "") -> Sensitivity:
    """Of those that tie, the first wins."""
    winner = min(contenders, key=lambda one: one.with_rereading(1))
    costs = {name: {one.label: one.with_rereading(by) for one in contenders} for name, by in FACTORS.items()}
    winners = {name: min([winner.label, *its], key=its.__getitem__) for name, its in costs.items()}
    by_wait = list(_winners_by_wait(contenders))
    its_range = next((one for one in by_wait if one["winner"] == winner.label), None)
    return Sensitivity(
        group=group,
        winner=winner.label,
        holds=set(winners.values()) == {winner.label},
        winners=winners,
        costs=costs,
        changes_at_wait=(its_range["below"] or its_range["at_least"] or None) if its_range else None,
        by_wait=by_wait,
        asked=any(one.requests for one in contenders),
    )


def sensitivity_notes(found: Sensitivity, counts_rereading: bool = True) -> Iterator[str]:
    if not found["asked"]:
        yield "No revision was sent to a system, so rereading and waiting play no part."
        return
    winner = found["winner"]
    among = f" ({found['group']})" if found["group"] else ""
    upsets = ", and ".join(f"to {one} if they are {name}" for name, one in found["winners"].items() if one != winner)
    outcome = f"loses {upsets}" if upsets else "holds if they are halved or doubled"
    if counts_rereading:
        yield f"The rates for rereading are assumed. The winner{among}, {winner}, {outcome}."
    else:
        yield f"These rates count no rereading, which flatters interactive systems. The winner{among} is {winner}."
    *shorter, longest = found["by_wait"]
    if shorter:
        ranges = ", ".join(f"{one['winner']} below {one['below']:.3g} s" for one in shorter)
        yield f"The winner changes with the wait for each request: {ranges}, and {longest['winner']} from there on."
    elif longest["winner"] == winner:
        yield "No wait changes the winner, if it is the same for every request."
    else:
        yield f"It wins by its shorter waits: if all waited alike, {longest['winner']} would win at any wait."


def _is_interactive(rounds: Rounds) -> bool:
    """Typing with suggestions never waits, so its cost is no line in the wait."""
    arm, comparison = rounds.entry.arm, rounds.comparison
    return (
        comparison.cost.definition.is_forecast
        and not comparison.typing
        and arm.takes_templates
        and arm.constraints != 0
    )


def _contenders(arms: Sequence[Rounds]) -> list[Contender]:
    """On the segments that all have."""
    shared, forecast = reduce(np.intersect1d, [one.segments for one in arms]), arms[0].comparison.forecast
    if not len(shared):
        return []
    contenders = []
    for rounds in arms:
        counts = rounds.measure(forecast.counts)
        parts, requests = forecast.parts(counts), forecast.but(latency=1).parts(counts)[:, _WAITING]
        columns = [parts.sum(axis=1), parts[:, _REREADING], parts[:, _WAITING], requests, forecast.by_hand(counts)]
        *means, by_hand = (
            rounds.totals(np.column_stack(columns))[np.isin(rounds.segments, shared)].mean(axis=0).tolist()
        )
        if len(arms) == 1 and not rounds.entry.arm.group and not rounds.revised[rounds.first].any():
            contenders.append(Contender(BY_HAND, by_hand))
        contenders.append(Contender(rounds.entry.label, *means))
    return contenders


def _winners_by_wait(contenders: Sequence[Contender]) -> Iterator[WaitRange]:
    """Each cost is a line in the wait. The lowest is overtaken only by one with fewer requests."""
    best, start = min(contenders, key=lambda one: (one.work, one.requests)), 0.0
    while fewer := [one for one in contenders if one.requests < best.requests]:
        crossings = [(round((one.work - best.work) / (best.requests - one.requests), _DIGITS), one) for one in fewer]
        wait, following = min(crossings, key=lambda both: (both[0], both[1].requests))
        yield WaitRange(winner=best.label, at_least=start, below=wait)
        best, start = following, wait
    yield WaitRange(winner=best.label, at_least=start, below=None)
