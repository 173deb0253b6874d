"""The figures of the task `complete`, and their tables. docs/reference/study-data.md defines each."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mtloop.harness.measures.statistics import Quantile, ratio
from mtloop.harness.reports.columns import figure, with_interval
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import Metric, mean_of
from mtloop.harness.reports.report import Results
from mtloop.harness.reports.rounds import Values
from mtloop.harness.reports.tables import Column, Table, interval, text
from mtloop.studies.analysis.rows import StudyRow, of_work
from mtloop.studies.analysis.work import Work
from mtloop.studies.events.suggestions import SYSTEM_TIMES, WAITS

_ASKED = ("suggestions_shown", "suggestions_empty", "suggestions_late", "suggestions_failed")


def _metric(key: str, label: str, unit: str, digits: int, values: Callable[[Work], Values], more: bool) -> Metric:
    return Metric(key=key, label=label, values=of_work(values), unit=unit, digits=digits, lower_is_better=not more)


def _mean(key: str, label: str) -> Metric:
    return _metric(key, label, "per segment", 1, lambda work: mean_of(work.effort(key)), more=True)


def _ratio(key: str, label: str, above: str, below: Sequence[str], unit: str = "share", more: bool = True) -> Metric:
    def values(work: Work) -> Values:
        table = np.column_stack([work.effort(above), np.sum([work.effort(name) for name in below], axis=0)])
        return Values(np.where(table[:, 1:] > 0, table, np.nan), ratio)

    return _metric(key, label, unit, 3 if unit == "share" else 0, values, more)


def _latency(key: str, label: str, times: str, share: float) -> Metric:
    def values(work: Work) -> Values:
        each = [one.rounds[0].details.get(times, []) for one in work.dialogues] if work.completes else []
        table = np.full((len(work), max([1, *map(len, each)])), np.nan)
        for row, its_times in zip(table, each, strict=False):
            row[: len(its_times)] = its_times
        return Values(table, Quantile(share))

    return Metric(key=key, label=label, values=of_work(values), unit="ms", digits=0, is_latency=True)


SHOWN = _mean("suggestions_shown", "Shown")
ACCEPTANCE = _ratio("acceptance_rate", "Accepted", "suggestions_taken", ["suggestions_shown"])
KEYS_SAVED = _mean("keys_saved", "Keys saved")
SHARE_SAVED = _ratio("keys_saved_share", "Of all", "keys_saved", ["characters"])
SHOWN_FOR = _ratio("suggestion_shown_ms", "Shown for ms", "shown_ms", ["suggestions_shown"], unit="ms")
WAIT = _latency("suggestion_ms_median", "ms", WAITS, 0.5)
LONG_WAIT = _latency("suggestion_ms_p95", "p95", WAITS, 0.95)
SYSTEM_TIME = _latency("suggestion_system_ms_median", "System ms", SYSTEM_TIMES, 0.5)
MISSES = [
    _ratio(f"suggestions_{why}_share", why.title(), f"suggestions_{why}", _ASKED, more=False)
    for why in ("empty", "late", "failed")
]


def metrics_of(comparison: Comparison) -> list[Metric]:
    """None unless the study has the task."""
    if all(condition["task"] != "complete" for condition in comparison.run.settings.json["conditions"]):
        return []
    return [SHOWN, ACCEPTANCE, KEYS_SAVED, SHARE_SAVED, SHOWN_FOR, WAIT, LONG_WAIT, SYSTEM_TIME, *MISSES]


def suggestion_tables(rows: Sequence[StudyRow]) -> list[Table[StudyRow]]:
    lines = [[row for row in rows if row.value(SHOWN.key) is not None]]
    condition: Column[StudyRow] = text("Condition", lambda row: row.condition)
    uptake: list[Column[StudyRow]] = [
        figure(SHOWN),
        *_percent(ACCEPTANCE),
        *with_interval(KEYS_SAVED),
        *_percent(SHARE_SAVED),
    ]
    waits: list[Column[StudyRow]] = [
        *map(figure, (WAIT, LONG_WAIT, SYSTEM_TIME, SHOWN_FOR)),
        *(_percent(one)[0] for one in MISSES),
    ]
    return [
        Table("Suggestions taken", [condition, *uptake], lines),
        Table("The wait for a suggestion", [condition, *waits], lines),
    ]


def suggestion_notes(results: Results[StudyRow]) -> Iterator[str]:
    if any(row.value(SHOWN.key) is not None for row in results.rows):
        yield "Accepted is the share of the suggestions shown of which at least a word was taken."
        yield (
            "Keys saved is the taken characters in the accepted text, less the keys spent on choosing, taking and "
            "deleting them, per segment. Of all is that over the text's length."
        )
        yield "The wait is of the requests that were answered before the person went on. The others are Late."
        yield "Under the task complete, a round is one take, and taken text costs nothing unless it is deleted again."
        if results.provenance.forecast:
            yield "It has no forecast, which would leave out the suggestions that were read and not taken."


def _percent(metric: Metric) -> list[Column[StudyRow]]:
    return [
        Column(metric.label, lambda row: "" if (share := row.value(metric.key)) is None else f"{share:.1%}"),
        interval(lambda row: [100 * bound for bound in row.intervals.get(metric.key, ())], 1),
    ]
