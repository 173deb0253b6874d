"""A study's conditions, ready for wins and losses by segment."""

import numpy as np

from mtloop.harness.core.words import source_words
from mtloop.harness.reports.breakdown import QUALITY, Contestant, SegmentTraits, segment_means
from mtloop.harness.reports.comparison import Comparison
from mtloop.studies.analysis.figures import figures_of
from mtloop.studies.analysis.work import Work
from mtloop.studies.study import Study


def study_contest(comparison: Comparison, key: str) -> tuple[dict[str, Contestant], SegmentTraits]:
    """A draft's quality is its HTER, as a study may have no references."""
    study = Study.open(comparison.store, comparison.runs[0].id)
    contestants, hters = {}, []
    for entry, condition in zip(comparison.entries, study.design.conditions, strict=True):
        figures = figures_of(condition, Work(comparison.store, entry.arm.id), comparison)
        judged = figures["ter" if key in QUALITY else key].table[:, 0]
        contestants[entry.label] = Contestant(figures[key], -judged if key.startswith("score_") else judged)
        hters.append(figures["hter"])
    edits, lengths = np.concatenate([figure.table for figure in hters]).T
    drafted = np.concatenate([figure.segments for figure in hters])
    known = dict(zip(*segment_means(drafted, 100 * edits / np.maximum(lengths, 1)), strict=True))
    positions = [position for block in study.design.blocks for position in block]
    columns = [(at, source_words(study.segments[at].source), known.get(at, np.nan)) for at in positions]
    return contestants, SegmentTraits(*np.array(columns, float).T)
