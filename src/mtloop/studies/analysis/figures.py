"""The figures of one condition."""

from collections.abc import Iterator

import numpy as np

from mtloop.harness.measures.statistics import Floats, Reduction, mean, quantile, summed
from mtloop.harness.reports.comparison import Comparison
from mtloop.studies.analysis.bootstrap import CrossedFigure
from mtloop.studies.analysis.work import Accepted, FirstAgainstAccepted, Work
from mtloop.studies.design.design import Condition


def figures_of(condition: Condition, work: Work, comparison: Comparison) -> dict[str, CrossedFigure]:
    figures = {}
    for name, table, reduce in _tables(condition, work, comparison):
        known = ~np.isnan(table).all(axis=1)
        figures[name] = CrossedFigure(work.segments[known].astype(float), table[known], reduce, work.people[known])
    return figures


def _tables(condition: Condition, work: Work, comparison: Comparison) -> Iterator[tuple[str, Floats, Reduction]]:
    """Each with a row of numbers for each dialogue: NaN where the figure does not apply."""
    ms, waiting, dialogues = work.effort("ms"), work.effort("waiting_ms"), work.dialogues
    yield "ms_per_word", np.column_stack([ms, work.words]), _ratio
    yield "ms_per_word_without_waiting", np.column_stack([ms - waiting, work.words]), _ratio
    for name in ("keystrokes", "pauses_300", "pauses_1000", "waiting_ms", "queue_ms", "away_ms"):
        yield name, work.effort(name)[:, None], mean
    yield "cost", work.totals(comparison.cost)[:, :1], mean
    yield "rounds", np.array([len(one.rounds) - 1 for one in dialogues], float)[:, None], mean
    times = np.full((len(dialogues), max((len(one.rounds) for one in dialogues), default=1)), np.nan)
    for row, dialogue in zip(times, dialogues, strict=True):
        row[1 : len(dialogue.rounds)] = [np.nan if past.ms is None else past.ms for past in dialogue.rounds[1:]]
    yield "ms_median", times, quantile(0.5)
    yield "ms_p95", times, quantile(0.95)
    ter = comparison.scores["ter"]
    yield (
        "hter",
        np.where(condition.task != "scratch", work.totals(FirstAgainstAccepted(ter)), np.nan),
        summed(ter.total),
    )
    referenced = np.array([bool(one.segment.reference) for one in dialogues], bool)[:, None]
    for name, score in comparison.scores.items():
        yield name, np.where(referenced, work.totals(Accepted(score)), np.nan), summed(score.total)
    for name, values in comparison.attached().items():
        yield f"score_{name}", np.array([values.get(one, np.nan) for one in work.identities], float)[:, None], mean


def _ratio(table: Floats, weights: Floats) -> Floats:
    return np.asarray((weights @ table[:, 0]) / (weights @ table[:, 1]))
