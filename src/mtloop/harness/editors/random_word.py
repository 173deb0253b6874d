"""The editor `random`."""

from mtloop.harness.core.revision import Revision
from mtloop.harness.editors.editor import Turn


class RandomWord:
    """Deletes every wrong word, types a missing one drawn at random, and leaves blanks for the rest."""

    def revise(self, turn: Turn) -> Revision:
        # A prefix system drops what is typed right of a blank, so luck alone might never end the dialogue.
        if turn.number > len(turn.wanted) or not turn.missing:
            return turn.finish()
        return turn.type([turn.chance.choice(turn.missing)])
