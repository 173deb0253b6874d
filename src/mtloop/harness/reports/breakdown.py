"""Where a difference comes from: wins and losses by segment, by sentence length and by the quality of the draft."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.scores import Traits
from mtloop.harness.measures.statistics import Figure, Floats
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import BLEU, CHRF, TER, Metric
from mtloop.harness.reports.rounds import Rounds

_EQUAL_WITHIN = 1e-9


@dataclass(frozen=True)
class SegmentTraits:
    segments: Floats
    words: Floats
    draft_ter: Floats  # NaN where there is no draft

    def by_length(self) -> dict[str, Floats]:
        return dict(_bins(self.segments, self.words, [0, 10, 20, 30, 40], lambda low, high: f"{low + 1}–{high}"))

    def by_draft(self) -> dict[str, Floats]:
        edges = [-1, 0, 20, 40, 60, 80]
        return dict(_bins(self.segments, self.draft_ter, edges, lambda low, high: f"{low}–{high}" if high else "0"))


class Part(NamedTuple):
    """A system on some of the segments. Wins and losses are against the baseline, on the segments that both have."""

    part: str
    label: str
    segments: int
    value: float | None
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None


class Gap(NamedTuple):
    """Two systems' values on one segment."""

    segment: int  # its position
    ours: float
    theirs: float
    gain: float  # above 0 where ours is the better


class Duel(NamedTuple):
    """One system against another, on the segments that both have. The widest gaps come first."""

    won: list[Gap]
    lost: list[Gap]
    ties: int


class Change(NamedTuple):
    """With the number of TER's edits that the draft needed, and that the response still needs."""

    dialogue: Dialogue
    before: int
    after: int


def traits_of(rounds: Rounds) -> SegmentTraits:
    words, edits, length = _first_traits(rounds).T
    known = rounds.known[rounds.first]
    segments, draft_ter = segment_means(rounds.segments[known], (100 * edits / np.maximum(length, 1))[known])
    everywhere, words = segment_means(rounds.segments, words)
    drafts = np.full(len(everywhere), np.nan)
    drafts[np.searchsorted(everywhere, segments)] = draft_ter
    return SegmentTraits(everywhere, words, drafts)


def breakdown(arms: Sequence[Rounds], metric: Metric, baseline: str, parts: Mapping[str, Floats]) -> list[Part]:
    """A line for each part and arm."""
    figures = {rounds.entry.label: _unresampled(rounds, metric) for rounds in arms}
    judge = judge_of(metric, arms[0].comparison)
    judged = {rounds.entry.label: _by_segment(rounds, judge) for rounds in arms}
    gains = {label: _gains(ours, judged[baseline], judge) for label, ours in judged.items()}
    lines = []
    for part, segments in parts.items():
        for label, whole in figures.items():
            figure = whole.among(segments)
            outcomes = () if label == baseline else _outcomes(gains[label], segments)
            lines.append(Part(part, label, len(np.unique(figure.segments)), figure.value, *outcomes))
    return lines


def judge_of(metric: Metric, comparison: Comparison) -> Metric:
    """What a single segment is won by. A ranking that leaves out TER does not work it out for BLEU's sake."""
    stands_for = CHRF if metric is BLEU and not comparison.reporting.ter else metric
    return stands_for.per_segment or stands_for


def duel(ours: Rounds, theirs: Rounds, metric: Metric) -> Duel:
    judge = judge_of(metric, ours.comparison)
    gains = _gains(_by_segment(ours, judge), _by_segment(theirs, judge), judge)
    gaps = [Gap(int(segment), *values) for segment, *values in gains.tolist()]
    won = sorted((gap for gap in gaps if gap.gain > _EQUAL_WITHIN), key=lambda gap: -gap.gain)
    lost = sorted((gap for gap in gaps if gap.gain < -_EQUAL_WITHIN), key=lambda gap: gap.gain)
    return Duel(won, lost, len(gaps) - len(won) - len(lost))


def most_changed(drafts: Rounds, ours: Rounds, most: int) -> dict[str, list[Change]]:
    """The segments that a system helped most, and those that it harmed most. `drafts` is any arm of its run."""
    segments, in_drafts, in_ours = np.intersect1d(drafts.segments, ours.segments, return_indices=True)
    before, after = _first_traits(drafts)[in_drafts, 1], TER.values(ours).table[in_ours, 0]
    found = {}
    for name, gain in (("helped", before - after), ("harmed", after - before)):
        chosen = [index for index in np.argsort(-gain, kind="stable")[:most] if gain[index] > 0]
        stored = ours.comparison.store.dialogues_on(ours.entry.arm.id, [int(segments[index]) for index in chosen])
        dialogues = {dialogue.segment.position: dialogue for dialogue in stored}
        found[name] = [Change(dialogues[int(segments[at])], int(before[at]), int(after[at])) for at in chosen]
    return found


def segment_means(segments: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Several people may have done one segment."""
    unique, index = np.unique(segments, return_inverse=True)
    return unique, np.asarray(np.bincount(index, values) / np.bincount(index))


def _first_traits(rounds: Rounds) -> Floats:
    return np.asarray(rounds.measure(Traits(rounds.comparison.scores["ter"], rounds.comparison.words))[rounds.first])


def _unresampled(rounds: Rounds, metric: Metric) -> Figure:
    values = metric.values(rounds)
    return Figure(rounds.segments[values.applies], values.table[values.applies], values.reduce)


def _by_segment(rounds: Rounds, judge: Metric) -> tuple[Floats, Floats]:
    figure = _unresampled(rounds, judge)
    return segment_means(figure.segments, figure.table[:, 0])


def _gains(ours: tuple[Floats, Floats], theirs: tuple[Floats, Floats], judge: Metric) -> Floats:
    """A row for each segment that both have, with the fields of a `Gap`."""
    (our_segments, mine), (their_segments, other) = ours, theirs
    shared, our_rows, their_rows = np.intersect1d(our_segments, their_segments, True, True)
    mine, other = mine[our_rows], other[their_rows]
    return np.column_stack([shared, mine, other, other - mine if judge.lower_is_better else mine - other])


def _outcomes(gains: Floats, segments: Floats) -> tuple[int, int, int]:
    gain = gains[np.isin(gains[:, 0], segments), -1]
    wins, losses = (int((sign * gain > _EQUAL_WITHIN).sum()) for sign in (1, -1))
    return wins, len(gain) - wins - losses, losses


def _bins(
    segments: Floats, values: Floats, edges: list[int], name: Callable[[int, int], str]
) -> Iterator[tuple[str, Floats]]:
    """Each takes its upper edge."""
    for low, high in zip_longest(edges, edges[1:]):
        if (inside := (values > low) & (values <= (np.inf if high is None else high))).any():
            yield f"over {low}" if high is None else name(low, high), segments[inside]
