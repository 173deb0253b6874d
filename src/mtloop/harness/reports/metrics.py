"""Every figure that reports have in common, each defined once. docs/reference/measures.md explains them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.costs import stored_cost
from mtloop.harness.measures.prefix_strokes import Strokes
from mtloop.harness.measures.statistics import Floats, Quantile, mean, ratio, summed
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.harness.store.runs import Provenance, RunSettings


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A figure with an interval and a test: how it is worked out, and how it is shown."""

    key: str  # in a row
    label: str  # above a column
    values: Callable[[Rounds], Values]
    unit: str
    digits: int
    lower_is_better: bool = True
    noun: str = ""  # in a sentence, if not the label
    is_latency: bool = False  # it compares only within one run
    is_quality: bool = False  # a score of the corpus, which says little of one segment
    covers_all_segments: bool = True  # or else two systems' segments differ as a rule, which needs no remark
    per_segment: "Metric | None" = None  # a mean that stands for it on one segment, unless it is a mean itself

    @property
    def name(self) -> str:
        return self.noun or self.label

    @property
    def title(self) -> str:
        """The name, as a line begins with it."""
        return self.name if self.is_quality else self.name[0].upper() + self.name[1:]

    @property
    def axis(self) -> str:
        return f"{self.title} ({self.unit})"


def mean_of(values: Floats) -> Values:
    return Values(values[:, None], mean)


def _segment_chrf(rounds: Rounds) -> Values:
    each = CHRF.values(rounds)
    return mean_of(np.where(each.applies, rounds.comparison.scores["chrf"].total(np.nan_to_num(each.table)), np.nan))


_SEGMENT_CHRF = Metric(
    key="segment_chrf",
    label="chrF",
    values=_segment_chrf,
    unit="points of 100",
    digits=1,
    lower_is_better=False,
    is_quality=True,
)
_TER_EDITS = Metric(
    key="ter_edits",
    label="TER's edits",
    noun="count of TER's edits",
    values=lambda rounds: mean_of(TER.values(rounds).table[:, 0]),
    unit="per segment",
    digits=0,
)


def _score(key: str, label: str, unit: str, lower_is_better: bool, per_segment: Metric) -> Metric:
    def values(rounds: Rounds) -> Values:
        score = rounds.comparison.scores[key]
        return Values(rounds.final_statistics(score), summed(score.total))

    return Metric(
        key=key,
        label=label,
        values=values,
        unit=unit,
        digits=1,
        lower_is_better=lower_is_better,
        is_quality=True,
        per_segment=per_segment,
    )


# BLEU of one sentence is too often 0 to tell two apart.
BLEU = _score("bleu", "BLEU", "points of 100", lower_is_better=False, per_segment=_TER_EDITS)
CHRF = _score("chrf", "chrF", "points of 100", lower_is_better=False, per_segment=_SEGMENT_CHRF)
TER: Metric = _score("ter", "TER", "edits per 100 words", lower_is_better=True, per_segment=_TER_EDITS)
SCORES = (BLEU, CHRF, TER)


def cost_metric(settings: RunSettings) -> Metric:
    definition = stored_cost(settings.cost)
    return Metric(
        key="cost",
        label=definition.label,
        noun=definition.noun,
        values=lambda rounds: mean_of(rounds.totals(rounds.costs[:, 0])),
        unit=definition.unit,
        digits=definition.digits,
    )


def by_hand_metric(settings: RunSettings) -> Metric:
    """What post-editing the first response would have cost."""
    cost = cost_metric(settings)
    return Metric(
        key="post_editing_cost",
        label="By hand",
        values=lambda rounds: mean_of(np.where(rounds.known, rounds.costs[:, 1], np.nan)[rounds.first]),
        unit=cost.unit,
        digits=cost.digits,
    )


ROUNDS = Metric(
    key="rounds",
    label="Rounds",
    values=lambda rounds: mean_of(rounds.totals(rounds.revised)),
    unit="revisions sent, per segment",
    digits=1,
)


def _latency(key: str, label: str, times: Callable[[Rounds], Floats], share: float) -> Metric:
    def values(rounds: Rounds) -> Values:
        return Values(times(rounds), Quantile(share))

    return Metric(key=key, label=label, values=values, unit="ms", digits=0, is_latency=True)


MS_MEDIAN = _latency("ms_median", "ms", lambda rounds: rounds.waits, 0.5)
MS_P95 = _latency("ms_p95", "p95", lambda rounds: rounds.waits, 0.95)
MS_FIRST = _latency("ms_first", "First ms", lambda rounds: rounds.times[:, :1], 0.5)


def _consistency(rounds: Rounds) -> Values:
    words = rounds.added_up(Consistency(rounds.comparison.words))
    return Values(np.where(words[:, 1:] > 0, words, np.nan), ratio)


CONSISTENCY = Metric(
    key="consistency",
    label="Consistency",
    values=_consistency,
    unit="share of the words left alone",
    digits=3,
    lower_is_better=False,
    covers_all_segments=False,
)


def _strokes(key: str, unit: str, columns: slice) -> Metric:
    def values(rounds: Rounds) -> Values:
        return Values(rounds.added_up(Strokes(rounds.comparison.words))[:, columns], ratio)

    return Metric(key=key, label=key.upper(), values=values, unit=unit, digits=3)


WSR = _strokes("wsr", "word strokes per word", slice(0, 2))
KSMR = _strokes("ksmr", "keys and mouse actions per character, as the prefix protocol counts them", slice(2, 4))


def _predicted_seconds(rounds: Rounds) -> Values:
    forecast = rounds.comparison.forecast.but(latency=0)
    return mean_of(rounds.totals(forecast.seconds(rounds.measure(forecast.counts))))


PREDICTED_SECONDS = Metric(
    key="predicted_seconds", label="Predicted s", values=_predicted_seconds, unit="seconds per segment", digits=1
)


def attached_metric(name: str, provenance: Provenance) -> Metric:
    """A user's metric says which way is better. An imported score is taken to rise with quality."""
    described = provenance.metrics.get(name, {})
    return Metric(
        key=f"score_{name}",
        label="Mean",
        noun=name,
        values=lambda rounds: mean_of(rounds.attached(name)),
        unit=described.get("unit", "mean imported score"),
        digits=described.get("digits", 3),
        lower_is_better=described.get("lower_is_better", False),
    )


def count_failed(rounds: Rounds) -> int:
    return int((rounds.totals(rounds.failed) > 0).sum())


def share_kept(rounds: Rounds, if_none_checked: float | None) -> float | None:
    """The share that match their template, of the responses that had one. A failure is no response."""
    checked = rounds.matched[~np.isnan(rounds.matched)]
    return float(checked.mean()) if len(checked) else if_none_checked


class CurvePoint(TypedDict):
    """Means per segment, accumulated up to a round."""

    round: int
    cost: float
    bleu: float | None
    ms: float | None


def curve(rounds: Rounds, times: Floats) -> list[CurvePoint]:
    """A dialogue that has ended stays at its last response. Closing revisions are in no round.

    From a response with no time on, its dialogue's wait is unknown, and is left out of the mean.
    """
    bleu = rounds.comparison.scores["bleu"]
    statistics = rounds.statistics(bleu)
    spent, waited = (np.nancumsum(table, axis=1) for table in (rounds.spread(rounds.costs[:, 0]), times))
    timed = ~np.logical_or.accumulate(rounds.untimed, axis=1) & ~np.isnan(times).all()
    return [
        CurvePoint(
            round=number,
            cost=float(spent[:, number].mean()),
            bleu=bleu.total(statistics[rounds.standing_at(number)].sum(axis=0).tolist()),
            ms=float(waited[timed[:, number], number].mean()) if timed[:, number].any() else None,
        )
        for number in range(rounds.longest)
    ]
