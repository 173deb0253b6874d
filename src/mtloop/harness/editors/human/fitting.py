"""Counts what people chose wherever `human-like` has to choose."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.revision import Revision
from mtloop.harness.editors.human import habits
from mtloop.harness.editors.human.flaws import HINTS, flaws_of, moves_in
from mtloop.harness.editors.human.mending import inside_words
from mtloop.harness.editors.human.steps import Logged, Step
from mtloop.harness.editors.human.writing import written

FEWEST_STEPS = 10


def fit_habits(logs: Sequence[Logged], origin: dict[str, Any]) -> habits.Habits:
    steps = [step for log in logs for step in log.steps()]
    if len(steps) < FEWEST_STEPS:
        raise InputError(
            f"There are {len(steps)} steps with systems that take templates: give at least {FEWEST_STEPS}."
        )
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for step in steps:
        for (choices, situation), choice in _choices(step):
            for key in habits.keys_of(situation) if choice in choices else ():
                counts[key][choice] += 1
    return habits.Habits(
        format="mtloop-editor",
        version=1,
        fitted_on=origin | {"dialogues": sum(len(log.dialogues) for log in logs), "steps": len(steps)},
        marks=sorted(mark for log in logs for mark in log.marks()),
        counts={key: dict(sorted(counts[key].items())) for key in sorted(counts)},
    )


def _choices(step: Step) -> Iterator[tuple[habits.Question, str]]:
    turn, revision = step.turn, step.revision
    if not (flaws := flaws_of(turn)):
        return
    yield habits.whether_to_finish(turn), _said(step.closing)
    moves = moves_in(revision, turn, flaws)
    if not step.closing and any(move in HINTS for move in moves):
        for number, move in enumerate(moves):
            yield habits.what_to_do(turn, flaws, moves[:number]), move
        if moves[-1] not in ("fix", "leave") and turn.text[flaws[-1].old.stop :]:
            yield habits.whether_to_blank_the_rest(turn, flaws[-1]), _said(revision.template.parts[-1] is None)
    if step.closing and step.seen:
        whole_words = written(turn, flaws, ["fix"] * len(flaws), False)
        if _cuts_a_word(inside_words(whole_words)):
            yield habits.whether_to_edit_inside_words(), _said(_cuts_a_word(revision))


def _cuts_a_word(revision: Revision) -> bool:
    sides = [pairwise(filter(None, (getattr(span, side) for span in revision.spans))) for side in ("old", "new")]
    return any(left[-1].isalpha() and right[0].isalpha() for side in sides for left, right in side)


def _said(yes: bool) -> str:
    return "yes" if yes else "no"
