"""The editor `human-like`."""

import hashlib
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from mtloop.harness.core.revision import Revision
from mtloop.harness.editors.human import habits
from mtloop.harness.editors.human.flaws import Move, flaws_of
from mtloop.harness.editors.human.mending import inside_words
from mtloop.harness.editors.human.writing import written
from mtloop.harness.editors.turn import Turn

SHIPPED = Path(__file__).with_name("imtlab.json")


class HumanLike:
    """Fixes, hints and gives up as the people in some logs tended to: by default, IMTLab's translators."""

    rounds = "all"

    def __init__(self, model: Path | None = None, variety: Annotated[float, Field(ge=0, le=1)] = 0.25) -> None:
        self.variety = variety
        self.habits = habits.Habits.read(model or SHIPPED)
        self.provenance = {"model_sha256": hashlib.sha256(self.habits.model_dump_json().encode()).hexdigest()}
        if caveat := self.habits.fitted_on.get("caveat"):
            self.provenance["caveat"] = caveat

    def revise(self, turn: Turn) -> Revision:
        flaws = flaws_of(turn)
        if not flaws or turn.number > len(turn.wanted) or self._says_yes(habits.whether_to_finish(turn), turn):
            return self.finish(turn)
        moves: list[Move] = []
        for _ in flaws:
            moves.append(cast(Move, self.habits.draw(habits.what_to_do(turn, flaws, moves), turn.chance, self.variety)))
        the_rest = moves[-1] not in ("fix", "leave") and self._says_yes(
            habits.whether_to_blank_the_rest(turn, flaws[-1]), turn
        )
        return self._in_their_style(written(turn, flaws, moves, the_rest), turn)

    def finish(self, turn: Turn) -> Revision:
        return self._in_their_style(turn.finish(), turn)

    def _in_their_style(self, revision: Revision, turn: Turn) -> Revision:
        return inside_words(revision) if self._says_yes(habits.whether_to_edit_inside_words(), turn) else revision

    def _says_yes(self, question: habits.Question, turn: Turn) -> bool:
        return self.habits.draw(question, turn.chance, self.variety) == "yes"
