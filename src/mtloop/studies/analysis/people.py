"""A study's results by person."""

from collections.abc import Mapping, Sequence

import numpy as np

from mtloop.harness.measures.statistics import Labels
from mtloop.studies.analysis.bootstrap import CrossedFigure
from mtloop.studies.analysis.times import Pace, Times, groups_of, pace, time_saved


class PersonFigures(Pace):
    """One person under one condition."""

    participant: str
    segments: int
    time_saved: float | None  # against their own time under the baseline
    hter: float | None
    cost: float | None  # per segment, as are the keystrokes
    keystrokes: float | None


def by_person(times: Times, figures: Sequence[Mapping[str, CrossedFigure]], baseline: int) -> list[list[PersonFigures]]:
    """For each condition, as `figures` are."""
    paces = [
        {person: pace(under.among(places)) for person, places in groups_of(under.people).items()}
        for under in map(times.under, range(len(times.names)))
    ]
    lines = []
    for condition, its_figures in enumerate(figures):
        hter, cost, keystrokes = (_of_each(its_figures[key]) for key in ("hter", "cost", "keystrokes"))
        segments = np.bincount(times.people[times.conditions == condition])
        lines.append(
            [
                PersonFigures(
                    participant=times.codes[person],
                    segments=int(segments[person]),
                    **theirs,
                    time_saved=time_saved(theirs, paces[baseline].get(person, theirs)),
                    hter=hter.get(person),
                    cost=cost.get(person),
                    keystrokes=keystrokes.get(person),
                )
                for person, theirs in paces[condition].items()
            ]
        )
    return lines


def _of_each(figure: CrossedFigure) -> dict[int, float]:
    def value(places: Labels) -> float:
        return float(figure.reduce(figure.table[places], np.ones((1, len(places))))[0])

    return {person: value(places) for person, places in groups_of(figure.people).items()}
