"""The editor who knows the reference (Xiao et al. 2022, section 4.2.2; the details are ours)."""

from collections.abc import Sequence

from mtloop.harness.core.alignment import common_words, post_edit, revise_towards
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WordRule
from mtloop.harness.editors.editor import Turn


class Oracle:
    """Deletes every wrong word, types the leftmost missing one, and leaves blanks for the rest.

    It never gives up a word that it has kept for the sake of a longer alignment.
    """

    stored_name = "oracle"

    def revise(self, turn: Turn) -> Revision:
        # A system that honours its templates never needs more rounds than there are words.
        if turn.max_rounds is None and len(turn.history) > len(turn.wanted):
            return self.finish(turn)
        pairs = common_words(turn.words.split(turn.text), turn.wanted, self._anchors(turn))
        leftmost_missing = next((at for at, (_, their) in enumerate(pairs) if their != at), len(pairs))
        return revise_towards(turn.text, turn.reference, turn.words, pairs, {leftmost_missing})

    def finish(self, turn: Turn) -> Revision:
        return post_edit(turn.text, turn.reference, turn.words, self._anchors(turn))

    def _anchors(self, turn: Turn) -> set[int]:
        """The positions in the reference of the words that it kept, and that are known to be in the text."""
        if not turn.history or not turn.own_history:
            return set()
        last = turn.history[-1]
        if last.text is None:  # the text is what its own revision left
            return set(self._positions(last.revision.template, turn)) if last.revision else set()
        return set(self._positions(last.template, turn)) if last.matched else set()

    def _positions(self, template: Template, turn: Turn) -> list[int]:
        """Of the words of its last template or, with a prefix system, of the leading part that was sent."""
        return kept_positions(template, turn.wanted, turn.words)


def kept_positions(template: Template, wanted: Sequence[str], words: WordRule) -> list[int]:
    """Where the words of one of the oracle's templates stand in `wanted`.

    Its alignments are leftmost on ties and it types the leftmost missing word. So each kept word is the first of its
    kind after the one before, and no earlier round need be looked at.
    """
    unread = iter(enumerate(wanted))
    kept = (word for part in template.kept for word in words.split(part.text))
    found = (next((at for at, candidate in unread if candidate == word), None) for word in kept)
    return [at for at in found if at is not None]
