"""All times of a study in one table, whoever took them, and the figures that need nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self, TypedDict, cast

import numpy as np

from mtloop.harness.measures.statistics import Floats, Labels, ratio
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.rounds import Mask, Values
from mtloop.studies.analysis.bootstrap import CrossedFigure
from mtloop.studies.analysis.effects import Timings
from mtloop.studies.analysis.work import Pool, codes_of, numbered, pools_of, segment_facts

MS_PER_HOUR = 3_600_000


@dataclass(frozen=True)
class Times:
    """One entry for each dialogue, row after row of the report."""

    names: Sequence[str]  # of the conditions, by their numbers
    codes: Sequence[str]  # of the people, likewise
    dialogues: Labels  # their ids in the store
    conditions: Labels
    people: Labels
    segments: Labels
    documents: Labels  # 0 where none is named
    positions: Floats  # among the person's segments. In an import, this is only the order of the files.
    words: Floats
    ms: Floats  # NaN where a rule has excluded it
    working_ms: Floats  # waiting left out, and NaN where that was not logged
    away_ms: Floats

    def among(self, chosen: Mask | Labels) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[chosen] for field in fields(self)[2:]})

    def under(self, condition: int) -> Self:
        return self.among(self.conditions == condition)

    def counted(self) -> Self:
        """Without the times that a rule has excluded."""
        return self.among(~np.isnan(self.ms))

    def without_waiting(self) -> Self:
        return replace(self, ms=self.working_ms)

    def timings(self) -> Timings:
        known = self.counted()
        ms = np.maximum(known.ms, 1)  # a logarithm is taken
        return Timings(known.people, known.segments, known.positions, ms / known.words)

    def figure(self, values: Values) -> CrossedFigure:
        counted = values.applies
        segments = self.segments[counted].astype(float)
        return CrossedFigure(segments, values.table[counted], values.reduce, self.people[counted])


def times_of(comparison: Comparison) -> Times:
    """As they were measured, with conditions pooled as the comparison says."""
    return times_in(pools_of(comparison))


def times_in(pools: Sequence[Pool]) -> Times:
    works = [work for pool in pools for work in pool.works]
    codes, segments = codes_of(works), np.concatenate([work.places for work in works])
    ms, waiting, away = (np.concatenate([one.effort(key) for one in works]) for key in ("ms", "waiting_ms", "away_ms"))
    return Times(
        names=[pool.name for pool in pools],
        codes=codes,
        dialogues=np.array([identity for work in works for identity in work.identities], np.intp),
        conditions=np.repeat(np.arange(len(pools)), [sum(map(len, pool.works)) for pool in pools]),
        people=numbered([editor for work in works for editor in work.editors], codes),
        segments=segments,
        documents=segment_facts(works[0].comparison).documents[segments],
        positions=np.array([effort.position for work in works for effort in work.efforts], float),
        words=np.concatenate([work.words for work in works]),
        ms=ms,
        working_ms=ms - waiting,
        away_ms=away,
    )


def per_word(ms: Floats, words: Floats) -> Values:
    """The total time over the total words."""
    return Values(np.where(np.isnan(ms)[:, None], np.nan, np.column_stack([ms, words])), ratio)


class Pace(TypedDict):
    """The medians are over segments. All is None where no time counts."""

    seconds: float | None
    words: int | None
    words_per_hour: float | None
    words_per_hour_median: float | None
    ms_per_word: float | None
    ms_per_word_median: float | None
    seconds_median: float | None


def pace(times: Times) -> Pace:
    known = ~np.isnan(times.ms)
    ms, words = times.ms[known], times.words[known]
    if not len(ms):
        return cast(Pace, dict.fromkeys(Pace.__annotations__))
    mean, median = float(ms.sum() / words.sum()), float(np.median(ms / words))
    return Pace(
        seconds=float(ms.sum() / 1000),
        words=int(words.sum()),
        words_per_hour=MS_PER_HOUR / mean,
        words_per_hour_median=MS_PER_HOUR / median,
        ms_per_word=mean,
        ms_per_word_median=median,
        seconds_median=float(np.median(ms) / 1000),
    )


def time_saved(ours: Pace, baseline: Pace) -> float | None:
    """The share of the baseline's time for each word, with no adjustment for people or sentences."""
    if ours is baseline or ours["ms_per_word"] is None or baseline["ms_per_word"] is None:
        return None
    return 1 - ours["ms_per_word"] / baseline["ms_per_word"]


def groups_of(labels: Labels) -> dict[int, Labels]:
    """For each label, the places that have it."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
