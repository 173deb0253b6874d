"""People's dialogues step by step, and the habits that are counted from them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Uses
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule
from mtloop.harness.editors.editor import Turn
from mtloop.harness.editors.human_like.flaws import HINTS, flaws_of, inside_words, moves_in, written
from mtloop.harness.editors.human_like.habits import (
    Habits,
    Question,
    keys_of,
    what_to_do,
    whether_to_blank_the_rest,
    whether_to_edit_inside_words,
    whether_to_finish,
)

IMTLAB = "The people in IMTLab's logs edited towards a given reference, with IMTLab's own models."
_UNKNOWN = "ǂ"  # a letter, which makes its word a wrong one
_FEWEST_STEPS = 10


@dataclass(frozen=True)
class Step:
    """The turn's reference is the text that the person ended with."""

    turn: Turn
    revision: Revision
    closing: bool
    seen: bool  # if not, the log lacks the response, and the turn's text is pieced together from the revision
    segment: int


@dataclass(frozen=True)
class Logged:
    """The dialogues of people with one system."""

    uses: Uses
    words: WordRule
    dialogues: Sequence[Dialogue]

    def steps(self) -> Iterator[Step]:
        """Those in which a person could choose between asking again and finishing."""
        for dialogue in self.dialogues if self.uses in ("prefix", "template") else ():
            for number, (past, revision) in enumerate(zip(dialogue.rounds, dialogue.revisions[1:], strict=True), 1):
                if revision is None or past.error is not None:
                    continue
                pieced = "".join(_UNKNOWN if span.old is None else span.old for span in revision.spans)
                turn = Turn(
                    text=pieced if past.text is None else past.text,
                    reference=dialogue.closing.text,
                    source=dialogue.segment.source,
                    history=dialogue.rounds[:number],
                    uses=self.uses,
                    words=self.words,
                )
                yield Step(
                    turn, revision, number == len(dialogue.rounds), past.text is not None, dialogue.segment.position
                )

    def marks(self) -> list[str]:
        """Of each person's most edited dialogue, which is enough to know these logs again, in any database."""
        by_person = defaultdict(list)
        for dialogue in self.dialogues:
            by_person[dialogue.editor].append((len(_edits(dialogue)), mark_of(dialogue)))
        return [max(theirs)[1] for theirs in by_person.values()]


def fit_habits(logs: Sequence[Logged], origin: dict[str, Any]) -> Habits:
    """Counts what people chose wherever `human-like` has to choose."""
    steps = [step for log in logs for step in log.steps()]
    if len(steps) < _FEWEST_STEPS:
        raise InputError(
            f"There are {len(steps)} steps with systems that take templates: give at least {_FEWEST_STEPS}."
        )
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for step in steps:
        for (choices, situation), choice in _choices(step):
            for key in keys_of(situation) if choice in choices else ():
                counts[key][choice] += 1
    return Habits(
        format="mtloop-editor",
        version=1,
        fitted_on=origin | {"dialogues": sum(len(log.dialogues) for log in logs), "steps": len(steps)},
        marks=sorted(mark for log in logs for mark in log.marks()),
        counts={key: dict(sorted(counts[key].items())) for key in sorted(counts)},
    )


def mark_of(dialogue: Dialogue) -> str:
    return hashlib.sha256(json.dumps([dialogue.segment.source, _edits(dialogue)]).encode()).hexdigest()[:12]


def _edits(dialogue: Dialogue) -> list[tuple[str, str]]:
    return [(span.op, span.new) for revision in dialogue.revisions if revision for span in revision.spans]


def _choices(step: Step) -> Iterator[tuple[Question, str]]:
    turn, revision = step.turn, step.revision
    if not (flaws := flaws_of(turn)):
        return
    yield whether_to_finish(turn), _said(step.closing)
    moves = moves_in(revision, turn, flaws)
    if not step.closing and any(move in HINTS for move in moves):
        for number, move in enumerate(moves):
            yield what_to_do(turn, flaws, moves[:number]), move
        if moves[-1] not in ("fix", "leave") and turn.text[flaws[-1].old.stop :]:
            yield whether_to_blank_the_rest(turn, flaws[-1]), _said(revision.template.parts[-1] is None)
    if step.closing and step.seen:
        whole_words = written(turn, flaws, ["fix"] * len(flaws), False)
        if _cuts_a_word(inside_words(whole_words)):
            yield whether_to_edit_inside_words(), _said(_cuts_a_word(revision))


def _cuts_a_word(revision: Revision) -> bool:
    sides = [pairwise(filter(None, (getattr(span, side) for span in revision.spans))) for side in ("old", "new")]
    return any(left[-1].isalpha() and right[0].isalpha() for side in sides for left, right in side)


def _said(yes: bool) -> str:
    return "yes" if yes else "no"
