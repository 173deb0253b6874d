"""Editors who delete every wrong word and type one that is missing."""

from mtloop.harness.core.revision import Revision
from mtloop.harness.editors.turn import Turn


class Leftmost:
    """Deletes every wrong word, types the leftmost missing one, and leaves blanks for the rest.

    This is one step of `Oracle`, which a run uses in its place, as that also holds on to what it has kept.
    """

    def revise(self, turn: Turn) -> Revision:
        return turn.type(turn.missing[:1])


class AtRandom:
    """Deletes every wrong word, types a missing one drawn at random, and leaves blanks for the rest."""

    def revise(self, turn: Turn) -> Revision:
        # A prefix system drops what is typed right of a blank, so luck alone might never end the dialogue.
        if turn.number > len(turn.wanted) or not turn.missing:
            return turn.finish()
        return turn.type([turn.chance.choice(turn.missing)])
