"""The editor who knows the reference (Xiao et al. 2022, section 4.2.2; the details are ours)."""

from collections.abc import Sequence

from mtloop.harness.core.alignment import common_words, post_edit, revise_towards
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule


class Oracle:
    """Each round it deletes every wrong word, types the leftmost missing one, and leaves blanks for the rest."""

    name = "oracle"

    def __init__(self, segment: Segment, words: WordRule, rounds: int | None) -> None:
        self.segment, self.words = segment, words
        self.wanted = words.split(segment.reference)
        # A system that honours its templates never needs more rounds than there are words.
        self.patience = len(self.wanted) if rounds is None else rounds
        self.kept: set[int] = set()  # positions in the reference

    def open(self) -> Revision | None:
        return None

    def revise(self, rounds: Sequence[Round]) -> Revision:
        if len(rounds) > self.patience:
            return self.finish(rounds)
        text, anchors = self._in_front(rounds[-1])
        pairs = common_words(self.words.split(text), self.wanted, anchors)
        self.kept = {their for _, their in pairs}
        typed = [word for word in range(len(self.wanted)) if word not in self.kept][:1]
        self.kept.update(typed)
        return revise_towards(text, self.segment.reference, self.words, pairs, typed)

    def finish(self, rounds: Sequence[Round]) -> Revision:
        text, anchors = self._in_front(rounds[-1])
        return post_edit(text, self.segment.reference, self.words, anchors)

    def _in_front(self, last: Round) -> tuple[str, set[int]]:
        """The text that the editor now has, and the words of the reference that are known to be in it."""
        if last.text is None:
            return (last.revision.text, self.kept) if last.revision else ("", set())
        if not last.matched:
            return last.text, set()
        sent = sum(len(self.words.split(part.text)) for part in last.template.kept)  # fewer, to a prefix system
        return last.text, set(sorted(self.kept)[:sent])
