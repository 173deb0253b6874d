"""The editor `human-like`, and its habits: how often people made each choice. See docs/reference/editors.md."""

import hashlib
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal, cast

from pydantic import Field, NonNegativeInt

from mtloop.harness.core.revision import Revision
from mtloop.harness.data.config import ModelFile
from mtloop.harness.editors.editor import Turn
from mtloop.harness.editors.human_like.flaws import HINTS, Flaw, Move, flaws_of, inside_words, written

SHIPPED = Path(__file__).with_name("imtlab.json")

# A question, with the choices that are open, and the situation, from its most general trait to its least.
Question = tuple[tuple[str, ...], tuple[str, ...]]

_YES_OR_NO = ("yes", "no")
_PRIOR = 4  # a more general situation weighs as much as this many cases


class HumanLike:
    """Fixes, hints and gives up as the people in some logs tended to: by default, IMTLab's translators."""

    rounds = "all"

    def __init__(self, model: Path | None = None, variety: Annotated[float, Field(ge=0, le=1)] = 0.25) -> None:
        self.variety = variety
        self.habits = Habits.read(model or SHIPPED)
        self.provenance = {"model_sha256": hashlib.sha256(self.habits.model_dump_json().encode()).hexdigest()}
        if caveat := self.habits.fitted_on.get("caveat"):
            self.provenance["caveat"] = caveat

    def revise(self, turn: Turn) -> Revision:
        flaws = flaws_of(turn)
        if not flaws or turn.number > len(turn.wanted) or self._says_yes(whether_to_finish(turn), turn):
            return self.finish(turn)
        moves: list[Move] = []
        for _ in flaws:
            moves.append(cast(Move, self.habits.draw(what_to_do(turn, flaws, moves), turn.chance, self.variety)))
        the_rest = moves[-1] not in ("fix", "leave") and self._says_yes(
            whether_to_blank_the_rest(turn, flaws[-1]), turn
        )
        return self._in_their_style(written(turn, flaws, moves, the_rest), turn)

    def finish(self, turn: Turn) -> Revision:
        return self._in_their_style(turn.finish(), turn)

    def _in_their_style(self, revision: Revision, turn: Turn) -> Revision:
        return inside_words(revision) if self._says_yes(whether_to_edit_inside_words(), turn) else revision

    def _says_yes(self, question: Question, turn: Turn) -> bool:
        return self.habits.draw(question, turn.chance, self.variety) == "yes"


class Habits(ModelFile):
    made_by = "mtloop editors fit"

    format: Literal["mtloop-editor"]
    version: Literal[1]
    fitted_on: dict[str, Any]
    marks: list[str]
    counts: dict[str, dict[str, NonNegativeInt]]  # by situation and choice

    def draw(self, question: Question, chance: Random, variety: float) -> str:
        """With a variety of 1 each choice is as frequent as it was in the logs. With 0 it is always the commonest."""
        choices, situation = question
        shares = [1 / len(choices)] * len(choices)
        for key in keys_of(situation):
            counts = [self.counts.get(key, {}).get(choice, 0) for choice in choices]
            shares = [(n + _PRIOR * share) / (sum(counts) + _PRIOR) for n, share in zip(counts, shares, strict=True)]
        if variety == 0:
            return choices[shares.index(max(shares))]
        return chance.choices(choices, [(share / max(shares)) ** (1 / variety) for share in shares])[0]


def keys_of(situation: tuple[str, ...]) -> list[str]:
    return [", ".join(situation[:length]) for length in range(1, len(situation) + 1)]


def whether_to_finish(turn: Turn) -> Question:
    missing = _band(len(turn.missing), (0, 1, 2, 3, 5, 9, 17))
    return _YES_OR_NO, ("finish", f"{missing} missing", f"round {_band(turn.number, (1, 2, 4))}")


def what_to_do(turn: Turn, flaws: list[Flaw], moves: list[Move]) -> Question:
    """At the next flaw, after `moves` at those to its left. A revision that asks again needs a blank."""
    flaw = flaws[len(moves)]
    hints = HINTS[: len(flaw.missing) + 1]
    # People type less the more they have typed. Without that, the commonest move at each flaw adds up to too much.
    size = (
        f"{_band(len(flaw.missing), (0, 1, 2, 4))} missing",
        f"{_band(_letters_typed(turn, flaws, moves), (0, 1, 8, 16))} letters typed",
        f"{_band(flaw.letters, (0, 4, 9))} letters to type",
    )
    if moves and moves[-1] not in ("fix", "leave"):
        between = _right(turn, flaws[len(moves) - 1].old.stop, flaw.old.start)
        return ("fix", "leave", "cover", *hints), ("next to a blank", turn.uses, between, *size)
    if any(move in HINTS for move in moves):
        return ("fix", "leave", *hints), (f"past a blank, after {moves[-1]}", *size)
    if len(moves) == len(flaws) - 1:
        return hints, ("last chance of a blank", *size)
    return ("fix", "leave", *hints), ("before a blank", *size)


def whether_to_blank_the_rest(turn: Turn, last: Flaw) -> Question:
    return _YES_OR_NO, ("blank to the end", turn.uses, _right(turn, last.old.stop, len(turn.text)))


def whether_to_edit_inside_words() -> Question:
    return _YES_OR_NO, ("edit inside words",)


def _letters_typed(turn: Turn, flaws: list[Flaw], moves: list[Move]) -> int:
    made = list(zip(flaws, moves, strict=False))
    hinted = (at for flaw, move in made if move in HINTS for at in flaw.missing[: HINTS.index(move)])
    return sum(flaw.letters for flaw, move in made if move == "fix") + sum(len(turn.wanted[at]) for at in hinted)


def _right(turn: Turn, start: int, end: int) -> str:
    return f"over {_band(len(turn.words.split(turn.text[start:end])), (0, 2, 3, 5))} right words"


def _band(number: int, starts: tuple[int, ...]) -> str:
    start = max(one for one in starts if one <= number)
    return str(start) if start + 1 in starts else f"from {start}"
