"""How far editors' revisions are from a person's, given what the person saw and what they ended with."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.revision import Revision
from mtloop.harness.editors.editor import EditorAtWork, EditorSpec
from mtloop.harness.editors.human_like.flaws import words_and_blanks
from mtloop.harness.editors.human_like.steps import Step
from mtloop.harness.measures.costs import DEFINITIONS
from mtloop.harness.measures.statistics import Floats, by_segment, paired_p
from mtloop.harness.reports.report import record_p, values_and_intervals

DISTANCES = ("cost_distance", "blanks_distance", "place_distance", "finishing_distance")
HABITS = ("cost", "blanks", "finishing")


class _Traits(NamedTuple):
    cost: int
    blanks: int
    finishing: bool
    places: frozenset[int]

    def beside(self, other: "_Traits") -> tuple[float, ...]:
        """In the order of DISTANCES, then of HABITS."""
        place = len(self.places ^ other.places) / max(len(self.places | other.places), 1)
        distances = (
            abs(self.cost - other.cost),
            abs(self.blanks - other.blanks),
            place,
            self.finishing != other.finishing,
        )
        return *distances, self.cost, self.blanks, self.finishing


def checked_rows(
    editors: Sequence[EditorSpec], baseline: EditorSpec, steps: Sequence[Step], cost: str, seed: int, draws: int
) -> list[dict[str, Any]]:
    """A row for each editor, tested against the baseline, which is one of them, and a last one for the people."""
    segments = np.array([step.segment for step in steps], float)
    theirs = [_traits(step, step.revision, step.closing, cost) for step in steps]
    seeds = range(seed * draws, (seed + 1) * draws)
    figures = []
    with progress_bar("Checking", len(editors)) as advance:
        for editor in editors:
            table = np.array([_drawn(editor, *both, cost, seeds) for both in zip(steps, theirs, strict=True)])
            figures.append({name: by_segment(segments, table[:, at]) for at, name in enumerate((*DISTANCES, *HABITS))})
            advance(1)
    figures.append({name: by_segment(segments, np.array([getattr(one, name) for one in theirs])) for name in HABITS})
    counts = {"steps": len(steps), "segments": len(set(segments))} | dict.fromkeys(DISTANCES)
    rows = [
        {"editor": label, **counts, **values_and_intervals(its, seed), "baseline": None, "p": {}}
        for label, its in zip([*(editor.label for editor in editors), "people"], figures, strict=True)
    ]
    against = figures[editors.index(baseline)]
    tested = [at for at, editor in enumerate(editors) if editor is not baseline]
    for name in DISTANCES:
        record_p(name, [(rows[at], paired_p(figures[at][name], against[name], seed)) for at in tested])
    for at in tested:
        rows[at]["baseline"] = baseline.label
    return rows


def _drawn(editor: EditorSpec, step: Step, theirs: _Traits, cost: str, seeds: range) -> Floats:
    """The mean over draws of each one's distance: not that of their mean, which would favour editors that draw."""
    turn = step.turn
    segment = Segment(step.segment, turn.source, turn.reference)
    at_work = EditorAtWork(
        segment, editor.editor, editor.label, turn.words, turn.uses, editor.patience, 0, own_history=False
    )
    revisions = [replace(at_work, seed=seed).revise(turn.history) for seed in seeds]
    measured = {one: _traits(step, one, not one.template.blanks, cost).beside(theirs) for one in set(revisions)}
    return np.asarray(np.mean([measured[one] for one in revisions], axis=0))


def _traits(step: Step, revision: Revision, finishing: bool, cost: str) -> _Traits:
    words = step.turn.words
    places = places_changed(words.split(step.turn.text), words_and_blanks(revision, words))
    return _Traits(DEFINITIONS[cost](revision, words), revision.template.blanks, finishing, places)


def places_changed(before: Sequence[str], after: Sequence[str]) -> frozenset[int]:
    """Each word that is gone, and the word before which something is only put in."""
    same = [(-1, -1), *common_words(before, after), (len(before), len(after))]
    places: set[int] = set()
    for (our, their), (our_next, their_next) in pairwise(same):
        places.update(range(our + 1, our_next) or [our_next] * (their_next - their > 1))
    return frozenset(places)
