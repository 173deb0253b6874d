"""The figures of a study, and the keys of its rows. docs/reference/study-data.md defines each."""

from collections.abc import Callable
from typing import TypedDict

from mtloop.harness.measures.statistics import summed
from mtloop.harness.reports.metrics import Metric, mean_of
from mtloop.harness.reports.report import Row
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.studies.analysis.effects import Effect
from mtloop.studies.analysis.people import PersonFigures
from mtloop.studies.analysis.times import per_word
from mtloop.studies.analysis.work import Work


def of_work(values: Callable[[Work], Values]) -> Callable[[Rounds], Values]:
    def checked(rounds: Rounds) -> Values:
        assert isinstance(rounds, Work)
        return values(rounds)

    return checked


def _speed(key: str, waiting: bool) -> Metric:
    """Its values are as measured. A report takes them from its `Times`, to which a rule for breaks applies."""

    def values(work: Work) -> Values:
        return per_word(work.effort("ms") - (0 if waiting else work.effort("waiting_ms")), work.words)

    def seconds(work: Work) -> Values:
        return mean_of(values(work).table[:, 0] / 1000)

    whole = Metric(key="seconds", label="Seconds", noun="time", values=of_work(seconds), unit="seconds", digits=1)
    return Metric(
        key=key,
        label="ms/word",
        noun="time",
        values=of_work(values),
        unit="ms per source word",
        digits=0,
        per_segment=whole,
    )


def logged(key: str, label: str, digits: int, noun: str = "") -> Metric:
    values = of_work(lambda work: mean_of(work.effort(key)))
    return Metric(key=key, label=label, noun=noun, values=values, unit="per segment", digits=digits)


SPEED = _speed("ms_per_word", waiting=True)
SPEED_WITHOUT_WAITING = _speed("ms_per_word_without_waiting", waiting=False)
KEYSTROKES = logged("keystrokes", "Keys", 1, noun="keystroke count")
SHORT_PAUSES = logged("pauses_300", "Pauses of 300 ms", 1)
LONG_PAUSES = logged("pauses_1000", "of 1,000 ms", 1)
WAITING = logged("waiting_ms", "Waiting ms", 0)
QUEUE = logged("queue_ms", "In queue", 0)
AWAY = logged("away_ms", "Away ms", 0)
HTER = Metric(
    key="hter",
    label="HTER",
    values=of_work(lambda work: Values(work.first_edits(), summed(work.comparison.scores["ter"].total))),
    unit="edits per 100 words",
    digits=1,
)


class WithoutRule(TypedDict):
    seconds: float | None
    words_per_hour: float | None
    time_saved: float | None


class StudyRow(Row):
    condition: str
    pooled: list[str] | None = None  # the conditions in it, if it is a pool
    task: str
    participants: int
    segments_pending: int = 0  # accepted in documents that have not ended; only in a study with documents
    outliers: int
    seconds: float | None
    words_per_hour: float | None
    words_per_hour_median: float | None
    ms_per_word_median: float | None
    time_saved: float | None
    people_faster: int | None  # than under the baseline
    people_compared: int | None  # those who worked under both
    effect: Effect | None  # on time, against the baseline
    effect_without_waiting: Effect | None
    confounded_with: list[str] | None = None  # in an import only
    decisive_times: int
    words_per_hour_without_decisive: float | None
    over_limit: int = 0  # this and the next two only under a rule for breaks
    without_rule: WithoutRule
    effect_without_rule: Effect | None
    by_person: list[PersonFigures]
