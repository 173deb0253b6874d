"""Times that are breaks and not work: which stand out, when they decide a figure, and the user's rule for them."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.rounds import Mask
from mtloop.studies.analysis.times import Times, groups_of, pace

_LIMIT = 3.5  # of the modified z-score (Iglewicz and Hoaglin 1993)
_LEAST_SPREAD = 0.2  # of log time, so that among very even times a slightly slow one is no outlier
_FAR = 20  # times the median for each word. Someone with one or two times has no usual to stand out from.
_DECISIVE = 0.1  # the change in words an hour

_MS = {"s": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000}
_UNITS = {"s": "second", "m": "minute", "min": "minute", "h": "hour"}
_RULE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?(?:(s|min|m|h)(/word)?|(x))")


class Outlier(NamedTuple):
    participant: str
    condition: str
    segment: int
    ms_per_word: float
    times_usual: float
    away_ms: float | None
    dialogue: int  # its id in the store


def outliers(times: Times) -> list[Outlier]:
    residuals = _residuals(times)
    return [
        Outlier(
            participant=times.codes[times.people[at]],
            condition=times.names[times.conditions[at]],
            segment=int(times.segments[at]) + 1,
            ms_per_word=float(max(times.ms[at], 1) / times.words[at]),
            times_usual=float(np.exp(residuals[at])),
            away_ms=None if np.isnan(times.away_ms[at]) else float(times.away_ms[at]),
            dialogue=int(times.dialogues[at]),
        )
        for at in np.flatnonzero(np.abs(residuals) > _farthest(residuals))
    ]


def _residuals(times: Times) -> Floats:
    """Log time per word against what is usual for the person and for the condition, both by their medians."""
    residuals = np.log(np.maximum(times.ms, 1) / times.words)
    for labels in (times.conditions, times.people):
        for places in groups_of(labels).values():
            residuals[places] -= np.median(residuals[places])
    return np.asarray(residuals)


def _farthest(residuals: Floats) -> float:
    return _LIMIT * max(float(np.median(np.abs(residuals))) / 0.6745 if len(residuals) else 0, _LEAST_SPREAD)


class Decisive(NamedTuple):
    times: int = 0
    words_per_hour: float | None = None  # without them


def decisive(times: Times) -> list[Decisive]:
    """For each condition its very long times, if its words an hour would be over a tenth higher without them."""
    times, found = times.counted(), [Decisive()] * len(times.names)
    residuals, speeds = _residuals(times), times.ms / times.words
    slow = residuals > _farthest(residuals)
    for condition, places in groups_of(times.conditions).items():
        long = slow[places] | (speeds[places] > _FAR * np.median(speeds[places]))
        whole, rest = (pace(times.among(chosen))["words_per_hour"] for chosen in (places, places[~long]))
        if whole and rest and rest > (1 + _DECISIVE) * whole:
            found[condition] = Decisive(int(long.sum()), rest)
    return found


@dataclass(frozen=True)
class BreakRule:
    """A limit on a segment's time, such as 10m, 30s/word or 5x, and what becomes of a time that is over it."""

    excludes: bool  # or else it caps
    amount: float
    unit: str  # a key of _MS, or x for times the usual
    per_word: bool

    @classmethod
    def of(cls, cap: str | None, exclude: str | None) -> Self | None:
        if cap is not None and exclude is not None:
            raise InputError("A time is either capped or excluded: give --cap or --exclude, and not both.")
        if (given := exclude if cap is None else cap) is None:
            return None
        found = _RULE.fullmatch(given.strip().lower())
        if not found or float(found[1]) <= (1 if found[4] else 0):
            raise InputError(
                f"{given!r:.40} is no limit for --{'exclude' if cap is None else 'cap'}: give a time for a segment "
                "(90s, 10m, 2h), for each source word (30s/word), or a multiple of the usual (5x)."
            )
        return cls(cap is None, float(found[1]), found[2] or found[4], bool(found[3]))

    @property
    def outcome(self) -> str:
        return "excluded" if self.excludes else "capped"

    def __str__(self) -> str:
        if self.unit == "x":
            limit = f"{self.amount:g} times the usual for the person and condition"
        else:
            per = "source word" if self.per_word else "segment"
            limit = f"{self.amount:g} {_UNITS[self.unit]}{'s' * (self.amount != 1)} for a {per}"
        return f"times over {limit} are {self.outcome}"

    def applied(self, times: Times) -> tuple[Times, Mask]:
        """With the times that were over the limit."""
        if self.unit == "x":
            limits = self.amount * np.maximum(times.ms, 1) / np.exp(_residuals(times))
        else:
            limits = self.amount * _MS[self.unit] * (times.words if self.per_word else np.ones(len(times.ms)))
        over = times.ms > limits
        limits = np.where(over & self.excludes, np.nan, limits)
        return replace(times, ms=np.minimum(times.ms, limits), working_ms=np.minimum(times.working_ms, limits)), over
