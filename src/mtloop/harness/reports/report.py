"""A run's table: a row for each arm, with intervals, and tests against the baseline of its group."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mtloop.harness.core.progress import progress_bar
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.statistics import Figure, holm, paired_p
from mtloop.harness.reports.clusters import share
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.people_rows import people_tally
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.rows import Tally, tally
from mtloop.harness.store.cache import measure_ahead
from mtloop.harness.store.scores import scores_by_segment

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
    questionnaires: list[dict[str, Any]] = field(default_factory=list)  # of a study

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, allow_nan=False)


def report_runs(comparison: Comparison) -> Report:
    """Of any runs but a study."""
    store, entries = comparison.store, comparison.entries
    seed, attached = comparison.settings["seed"], comparison.attached()
    tallies, rows = [], []
    with progress_bar("Scoring", len(entries)) as advance:
        for entry in entries:
            measure_ahead(store, entry.arm.id, comparison.measures(entry))
            tallies.append(_tally(comparison, entry, attached))
            rows.append(_row(entry, tallies[-1], seed))
            advance(1)
    for group in {entry.arm.group for entry in entries}:
        members = [index for index, entry in enumerate(entries) if entry.arm.group == group]
        baseline = entries.index(comparison.baseline(group))
        others = [(tallies[index], rows[index]) for index in members if index != baseline]
        _test(others, (tallies[baseline], rows[baseline]), seed)
    return report_with(comparison, rows)


def _tally(comparison: Comparison, entry: Entry, attached: Mapping[str, Mapping[int, float]]) -> Tally:
    rounds = Rounds(comparison.store, entry.arm.id)
    if comparison.experiment in ("import", "templates"):
        counted = people_tally(comparison, entry, rounds)
    else:
        counted = tally(entry.arm, rounds, Settings.of(**comparison.settings), comparison.scores, comparison.cost)
        for name, values in attached.items():
            counted.attach(name, scores_by_segment(comparison.store, entry.arm.id, values))
    if comparison.experiment in ("simulate", "import"):
        surviving, alone = (rounds.totals(column) for column in rounds.measure(Consistency(comparison.cost.words)).T)
        counted.figures["consistency"] = share(rounds.segments, surviving, alone)
    return counted


def report_with(comparison: Comparison, rows: list[Row], questionnaires: Sequence[Row] = ()) -> Report:
    first = comparison.runs[0]
    scores = {name: score.signature for name, score in comparison.scores.items()}
    return Report(
        run=first.id,
        settings=comparison.settings,
        rows=rows,
        finished=all(run.finished is not None for run in comparison.runs),
        signatures=scores | {"cost": comparison.cost.signature},
        provenance=first.provenance | {"systems": {entry.label: entry.arm.provenance for entry in comparison.entries}},
        questionnaires=list(questionnaires),
    )


def values_and_intervals(figures: Mapping[str, Figure], seed: int) -> Row:
    intervals = {name: interval for name, figure in figures.items() if (interval := figure.interval(seed))}
    return {name: figure.value for name, figure in figures.items()} | {"intervals": intervals}


def _row(entry: Entry, counted: Tally, seed: int) -> Row:
    untested: Row = {"group": entry.arm.group, "baseline": None, "shared_segments": None, "p": {}, "on_shared": {}}
    return entry.identity | counted.others | values_and_intervals(counted.figures, seed) | untested


def _test(others: list[tuple[Tally, Row]], baseline: tuple[Tally, Row], seed: int) -> None:
    """For each figure, Holm's correction is over the systems of the group. Times compare only within a run."""
    theirs, their_row = baseline
    for counted, row in others:
        row["baseline"] = their_row["label"]
        row["shared_segments"] = len(np.intersect1d(counted.segments, theirs.segments))
    for name, figure in theirs.figures.items():
        comparable = [pair for pair in others if pair[1]["run"] == their_row["run"] or not name.startswith("ms_")]
        for counted, row in comparable:
            _record_shared(row, name, counted.figures[name], figure)
        record_p(name, [(row, paired_p(counted.figures[name], figure, seed)) for counted, row in comparable])


def _record_shared(row: Row, name: str, ours: Figure, theirs: Figure) -> None:
    """Where two systems have different segments, their figures may rank them otherwise than the test does."""
    # Consistency is of the segments that were revised, which nearly always differ.
    if name != "consistency" and not np.array_equal(ours.segments, theirs.segments):
        ours, theirs = ours.among(theirs.segments), theirs.among(ours.segments)
        row["on_shared"][name] = {"segments": len(ours.segments), "value": ours.value, "baseline": theirs.value}


def record_p(name: str, found: Sequence[tuple[Row, float | None]]) -> None:
    tested = [(row, p) for row, p in found if p is not None]
    for (row, _), corrected in zip(tested, holm([p for _, p in tested]), strict=True):
        row["p"][name] = corrected
