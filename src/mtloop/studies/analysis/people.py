"""A study's results by person, and the times that stand out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mtloop.studies.analysis.work import Work
from mtloop.studies.study import Study

Row = dict[str, Any]

_LIMIT = 3.5  # of the modified z-score (Iglewicz and Hoaglin 1993)
_LEAST_SPREAD = 0.2  # of log time, so that among very even times a slightly slow one is no outlier


def by_person(study: Study, works: Sequence[Work]) -> list[Row]:
    rows = []
    for condition, work in zip(study.design.conditions, works, strict=True):
        efforts = {name: work.effort(name) for name in ("ms", "keystrokes", "pauses_1000", "waiting_ms")}
        for person in np.unique(work.people):
            theirs = work.people == person
            means = {name: float(values[theirs].mean()) for name, values in efforts.items()}
            speed = float(efforts["ms"][theirs].sum() / work.words[theirs].sum())
            names = {"participant": work.dialogues[theirs.argmax()].editor, "condition": condition.name}
            rows.append(names | {"segments": int(theirs.sum()), "ms_per_word": speed, **means})
    return sorted(rows, key=lambda row: int(row["participant"][1:]))


def outliers(study: Study, works: Sequence[Work]) -> list[Row]:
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
        {
            "participant": works[number].dialogues[index].editor,
            "condition": study.design.conditions[number].name,
            "segment": int(works[number].segments[index]) + 1,
            "ms_per_word": float(speed),
            "times_usual": float(np.exp(residual)),
            "away_ms": works[number].efforts[index].numbers["away_ms"],
        }
        for (number, index), speed, residual in zip(timed, speeds, residuals, strict=True)
        if abs(residual) > _LIMIT * spread
    ]
