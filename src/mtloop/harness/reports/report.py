"""A run's table: a row for each arm, with intervals, and tests against the baseline of its group."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mtloop.harness.errors import InputError
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.costs import Cost
from mtloop.harness.measures.scores import Scoring
from mtloop.harness.progress import progress_bar
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.rows import Tally, tally
from mtloop.harness.statistics import Figure, holm, paired_p
from mtloop.harness.store.attached import attached_scores, scores_by_segment
from mtloop.harness.store.records import Run
from mtloop.harness.store.runs import Store
from mtloop.harness.words import WORD_RULES

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a command prints with --json."""

    run: int | None
    settings: dict[str, Any]
    rows: list[Row]
    finished: bool = True
    signatures: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, allow_nan=False)


def report_run(store: Store, run: Run, **changes: Any) -> Report:
    """`changes` are to the settings that only say how dialogues are reported: cost, ter, ignore_case, baseline."""
    settings = Settings.of(**run.settings | changes)
    arms = store.arms(run.id)
    check_baseline(settings.baseline, [arm.system for arm in arms])
    scores = Scoring(settings.tokenized, run.provenance["script"], settings.ter, settings.ignore_case).scores()
    cost = Cost(settings.cost, WORD_RULES[run.provenance["words"]])
    tallies, rows, attached = [], [], attached_scores(store, run.id)
    with progress_bar("Scoring", len(arms)) as advance:
        for arm in arms:
            tallies.append(tally(arm, Rounds(store, arm.id), settings, scores, cost))
            for name, values in attached.items():
                tallies[-1].attach(name, scores_by_segment(store, arm.id, values))
            rows.append(_row(tallies[-1], settings.seed))
            advance(1)
    for group in {arm.group for arm in arms}:
        _test([member for member in zip(tallies, rows, strict=True) if member[0].arm.group == group], settings)
    return Report(
        run=run.id,
        settings=settings.model_dump(mode="json"),
        rows=rows,
        finished=run.finished is not None,
        signatures={name: score.signature for name, score in scores.items()} | {"cost": cost.signature},
        provenance=run.provenance | {"systems": {arm.system: arm.provenance for arm in arms}},
    )


def check_baseline(baseline: str | None, systems: Sequence[str]) -> None:
    if baseline is not None and baseline not in systems:
        raise InputError(
            f"The baseline {baseline} is not in this run: choose from {', '.join(dict.fromkeys(systems))}."
        )


def values_and_intervals(figures: dict[str, Figure], seed: int) -> Row:
    intervals = {name: interval for name, figure in figures.items() if (interval := figure.interval(seed))}
    return {name: figure.value for name, figure in figures.items()} | {"intervals": intervals}


def _row(counted: Tally, seed: int) -> Row:
    arm = counted.arm
    identity = {"system": arm.system} | ({} if arm.constraints is None else {"constraints": arm.constraints})
    untested: Row = {"group": arm.group, "baseline": None, "shared_segments": None, "p": {}}
    return identity | counted.others | values_and_intervals(counted.figures, seed) | untested


def _test(group: list[tuple[Tally, Row]], settings: Settings) -> None:
    """For each figure, Holm's correction is over the systems of the group."""
    baseline = next((counted for counted, _ in group if counted.arm.system == settings.baseline), group[0][0])
    others = [(counted, row) for counted, row in group if counted is not baseline]
    for counted, row in others:
        row["baseline"] = baseline.arm.system
        row["shared_segments"] = len(np.intersect1d(counted.segments, baseline.segments))
    for name, theirs in baseline.figures.items():
        found = [(row, paired_p(counted.figures[name], theirs, settings.seed)) for counted, row in others]
        tested = [(row, p) for row, p in found if p is not None]
        for (row, _), corrected in zip(tested, holm([p for _, p in tested]), strict=True):
            row["p"][name] = corrected
