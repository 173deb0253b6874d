"""Which system wins and how surely, in one sentence."""

from collections.abc import Sequence
from operator import sub
from pathlib import PurePath
from typing import NamedTuple

from mtloop.harness.reports.columns import spelled_p
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.report import Row
from mtloop.harness.store.runs import Run

SAMPLE_CAVEAT = "The sample is model-written and far too small to rank systems."

_LEVEL = 0.05


class Finding(NamedTuple):
    rival: Row  # the best of those that were tested against the baseline
    sentence: str


def best_against(baseline: Row, tested: Sequence[Row], metric: Metric, lowest_p: float) -> Finding:
    sign = 1 if metric.lower_is_better else -1
    rival = min(tested, key=lambda row: sign * sub(*_paired(row, baseline, metric)))
    ours, theirs = _paired(rival, baseline, metric)
    if ours == theirs:
        return Finding(rival, f"{rival.label} and {baseline.label} tie on {metric.name}, at {ours:.{metric.digits}f}")
    rival_wins, among_more = (ours < theirs) == metric.lower_is_better, len(tested) > 1
    winner, loser = (rival, baseline) if rival_wins else (baseline, rival)
    better, worse = (ours, theirs) if rival_wins else (theirs, ours)
    best = ("low" if metric.lower_is_better else "high") + ("est" if among_more else "er")
    role = ", the baseline" if rival_wins else ", the next best" if among_more else ""
    digits = next((n for n in range(metric.digits, 6) if f"{ours:.{n}f}" != f"{theirs:.{n}f}"), 6)
    figures = f"{better:.{digits}f} against {worse:.{digits}f} for {loser.label}{role}"
    sure = sureness(rival.p[metric.key], lowest_p * len(tested))
    return Finding(rival, f"{winner.label} has the {best} {metric.name}: {figures}, {sure}")


def sureness(p: float, floor: float = 0) -> str:
    spelled = spelled_p(p, floor)
    said = f"p = {spelled}" if spelled[0].isdigit() else f"p {spelled[0]} {spelled[1:]}"
    return f"a significant difference ({said})" if p < _LEVEL else f"which may be chance ({said})"


def cautions(rival: Row, baseline: Row, metric: Metric, finished: bool) -> list[str]:
    shared = rival.shared(metric.key)
    return [
        *([f"on the {shared['segments']} segments that both have"] if shared else []),
        *([] if finished else ["before the run is finished"]),
        *(f"with {row.label} failing on {row.failed} of {row.segments}" for row in (rival, baseline) if row.failed),
    ]


def sample_caveat(run: Run) -> str:
    """Empty unless the run is on the bundled sample, as the demo is."""
    return SAMPLE_CAVEAT if PurePath(run.settings.source).match("mtloop/sample/sample.*") else ""


def _paired(rival: Row, baseline: Row, metric: Metric) -> tuple[float, float]:
    """The two figures that the test compared."""
    shared = rival.shared(metric.key)
    ours = shared["value"] if shared else rival.value(metric.key)
    theirs = shared["baseline"] if shared else baseline.value(metric.key)
    assert ours is not None
    assert theirs is not None
    return ours, theirs
