"""Where a difference comes from: wins and losses, by sentence length and by the quality of the draft."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.measures.statistics import Figure, Floats, mean, summed
from mtloop.harness.reports.clusters import scores_of
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.rounds import Rounds

QUALITY = ("bleu", "chrf", "ter")
_EQUAL_WITHIN = 1e-9


@dataclass(frozen=True)
class Contestant:
    figure: Figure
    # A number for each row of the figure's table, of which less is better. BLEU of one sentence is too often 0 to
    # tell two apart, so TER's edits judge every measure of quality.
    badness: Floats


@dataclass(frozen=True)
class SegmentTraits:
    segments: Floats
    words: Floats
    draft_ter: Floats  # NaN where there is no draft

    def by_length(self) -> dict[str, Floats]:
        return dict(_bins(self.segments, self.words, [0, 10, 20, 30, 40], lambda low, high: f"{low + 1}–{high}"))

    def by_draft(self) -> dict[str, Floats]:
        return dict(
            _bins(
                self.segments,
                self.draft_ter,
                [-1, 0, 20, 40, 60, 80],
                lambda low, high: f"{low}–{high}" if high else "0",
            )
        )


def contestant(comparison: Comparison, entry: Entry, key: str) -> Contestant:
    rounds = Rounds(comparison.store, entry.arm.id)
    if key in QUALITY:
        score, known = comparison.scores[key], _known(comparison, rounds, rounds.last)
        figure = Figure(rounds.segments[known], rounds.measure(score)[rounds.last[known]], summed(score.total))
        return Contestant(figure, rounds.measure(comparison.scores["ter"])[rounds.last[known], 0])
    if key == "cost":
        costs = rounds.totals(rounds.measure(comparison.cost)[:, 0])
        return Contestant(Figure(rounds.segments, costs[:, None], mean), costs)
    segments, values = scores_of(comparison.store, entry.arm.id, comparison.attached()[key.removeprefix("score_")])
    return Contestant(Figure(segments, values[:, None], mean), -values)


def traits_of(comparison: Comparison) -> SegmentTraits:
    rounds = Rounds(comparison.store, comparison.entries[0].arm.id)
    words, edits, length = rounds.measure(comparison.traits)[rounds.first].T
    known = _known(comparison, rounds, rounds.first)
    segments, draft_ter = segment_means(rounds.segments[known], (100 * edits / np.maximum(length, 1))[known])
    everywhere, words = segment_means(rounds.segments, words)
    drafts = np.full(len(everywhere), np.nan)
    drafts[np.searchsorted(everywhere, segments)] = draft_ter
    return SegmentTraits(everywhere, words, drafts)


def _known(comparison: Comparison, rounds: Rounds, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    return rounds.known[rows] if comparison.experiment == "import" else np.ones(len(rows), bool)


def breakdown(
    contestants: Mapping[str, Contestant], baseline: str, parts: Mapping[str, Floats]
) -> list[dict[str, Any]]:
    """A row for each part and system. Wins and losses are against the baseline, on the segments that both have."""
    judged = {label: segment_means(one.figure.segments, one.badness) for label, one in contestants.items()}
    rows = []
    for part, segments in parts.items():
        for label, one in contestants.items():
            figure = one.figure.among(segments)
            row = {"part": part, "label": label, "segments": len(np.unique(figure.segments)), "value": figure.value}
            if label != baseline:
                shared, ours, theirs = np.intersect1d(judged[label][0], judged[baseline][0], True, True)
                gain = (judged[baseline][1][theirs] - judged[label][1][ours])[np.isin(shared, segments)]
                wins, losses = (int((sign * gain > _EQUAL_WITHIN).sum()) for sign in (1, -1))
                row |= {"wins": wins, "ties": len(gain) - wins - losses, "losses": losses}
            rows.append(row)
    return rows


def segment_means(segments: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Several people may have done one segment."""
    unique, index = np.unique(segments, return_inverse=True)
    return unique, np.asarray(np.bincount(index, values) / np.bincount(index))


def _bins(
    segments: Floats, values: Floats, edges: list[int], name: Callable[[int, int], str]
) -> Iterator[tuple[str, Floats]]:
    """Each takes its upper edge."""
    for low, high in zip_longest(edges, edges[1:]):
        if (inside := (values > low) & (values <= (np.inf if high is None else high))).any():
            yield f"over {low}" if high is None else name(low, high), segments[inside]
