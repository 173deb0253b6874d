"""A study's results by person, and the times that stand out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtloop.studies.analysis.work import Work

_LIMIT = 3.5  # of the modified z-score (Iglewicz and Hoaglin 1993)
_LEAST_SPREAD = 0.2  # of log time, so that among very even times a slightly slow one is no outlier


class PersonTimes(NamedTuple):
    participant: str
    condition: str
    segments: int
    ms_per_word: float
    keystrokes: float  # per segment


class Outlier(NamedTuple):
    participant: str
    condition: str
    segment: int
    ms_per_word: float
    times_usual: float
    away_ms: float


def by_person(works: Sequence[Work]) -> list[PersonTimes]:
    lines = []
    for work in works:
        ms, keystrokes = work.effort("ms"), work.effort("keystrokes")
        for person in np.unique(work.people):
            theirs = work.people == person
            code, speed = work.dialogues[theirs.argmax()].editor, float(ms[theirs].sum() / work.words[theirs].sum())
            lines.append(
                PersonTimes(code, work.condition.name, int(theirs.sum()), speed, float(keystrokes[theirs].mean()))
            )
    return sorted(lines, key=lambda line: int(line.participant[1:]))


def outliers(works: Sequence[Work]) -> list[Outlier]:
    """Log time per word against what is usual for the person and for the condition, both by their medians."""
    timed = [(number, index) for number, work in enumerate(works) for index in range(len(work.dialogues))]
    if not timed:
        return []
    speeds = np.concatenate([np.maximum(work.effort("ms"), 1) / work.words for work in works])
    residuals = np.log(speeds)
    for labels in (np.array([number for number, _ in timed]), np.concatenate([work.people for work in works])):
        for label in np.unique(labels):
            residuals[labels == label] -= np.median(residuals[labels == label])
    spread = max(float(np.median(np.abs(residuals))) / 0.6745, _LEAST_SPREAD)
    return [
        Outlier(
            participant=works[number].dialogues[index].editor,
            condition=works[number].condition.name,
            segment=int(works[number].segments[index]) + 1,
            ms_per_word=float(speed),
            times_usual=float(np.exp(residual)),
            away_ms=works[number].efforts[index].numbers["away_ms"],
        )
        for (number, index), speed, residual in zip(timed, speeds, residuals, strict=True)
        if abs(residual) > _LIMIT * spread
    ]
