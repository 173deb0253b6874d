"""From pairs of times to a verdict on their ratio."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import stdtrit

Verdict = Literal["within", "slower", "undecided", "not confirmed"]
Times = tuple[float, float]  # in ms: ours, and the reference's right beside it
ERROR_RATE = 0.05  # that any interval of a whole comparison misses its ratio
LOOKS = (10, 20, 40, 80, 160)  # the numbers of pairs at which a verdict is tried
_PATIENCE_MS = 60_000  # once a case has taken this long, its next look is its last
_TRIMMED = 0.2  # at each end: an interruption hits one time of a pair, and says nothing of the code


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    ratio: float
    low: float
    high: float
    pairs: int
    ms: float  # our typical time

    def __str__(self) -> str:
        return f"{self.ratio:.3f} ({self.low:.3f} to {self.high:.3f}, {self.pairs} pairs)"


def judge(time_pair: Callable[[], Times], limit: float, cases: int = 1) -> Finding:
    """Times pairs until the ratio is clearly on one side of `limit`, or there is no more time."""
    # Bonferroni's correction: every look at every case is one more chance to be wrong.
    error_rate = ERROR_RATE / (cases * len(LOOKS))
    times: list[Times] = []
    for look in LOOKS:
        times += [time_pair() for _ in range(look - len(times))]
        finding = _finding(times, limit, error_rate)
        if finding.verdict != "undecided" or sum(map(sum, times)) > _PATIENCE_MS:
            break
    return finding


def confirmed(
    measure: Callable[[Sequence[str]], Mapping[str, Finding]], cases: Sequence[str], limit: float
) -> dict[str, Finding]:
    """Measures again whatever came out over `limit`. Each call of `measure` must start afresh.

    Two copies of the same code can differ for as long as they live, through their layout in memory. No number of
    pairs averages that out, but new copies are unlikely to differ in the same way.
    """
    found = dict(measure(cases))
    if suspects := [case for case, finding in found.items() if finding.ratio > limit]:
        for case, second in measure(suspects).items():
            disputed = found[case].verdict == "slower" and second.verdict == "within"
            found[case] = replace(second, verdict="not confirmed") if disputed else second
    return found


def turns(seed: int = 0) -> Iterator[bool]:
    """Whether ours goes first. That is so in one of every two pairs, in no rhythm that another program could share."""
    chance = random.Random(seed)
    while True:
        yield from chance.sample([True, False], 2)


def trimmed_mean(values: Sequence[float], error_rate: float) -> tuple[float, float]:
    """With the half-width of its interval, from the winsorized variance (Tukey and McLaughlin 1963)."""
    cut = int(_TRIMMED * len(values))
    inner = sorted(values)[cut : len(values) - cut]
    winsorized = [inner[0]] * cut + inner + [inner[-1]] * cut
    centre = math.fsum(winsorized) / len(winsorized)
    squares = math.fsum((value - centre) ** 2 for value in winsorized)
    error = math.sqrt(squares / (len(inner) * (len(inner) - 1)))
    return math.fsum(inner) / len(inner), float(stdtrit(len(inner) - 1, 1 - error_rate / 2)) * error


def _finding(times: Sequence[Times], limit: float, error_rate: float) -> Finding:
    # A coarse clock may give 0, which has no logarithm.
    logs = [(math.log(max(ours, 1e-6)), math.log(max(theirs, 1e-6))) for ours, theirs in times]
    middle, reach = trimmed_mean([ours - theirs for ours, theirs in logs], error_rate)
    low, high = math.exp(middle - reach), math.exp(middle + reach)
    verdict: Verdict = "slower" if low > limit else "within" if high <= limit else "undecided"
    ms = math.exp(trimmed_mean([ours for ours, _ in logs], error_rate)[0])
    return Finding(verdict, math.exp(middle), low, high, len(times), ms)
