"""Edit costs. They follow from stored revisions, so any definition applies to any run."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule

_REMOVING = ("delete", "replace", "blank")
_TYPING = ("insert", "replace")


def paper_cost(revision: Revision, words: WordRule) -> int:
    """Xiao et al. 2022, section 4.1.3: deletions count by the word, insertions by the character."""
    removed: list[int] = []
    old, unknown = "", 0
    for span in revision.spans:
        if span.op in _REMOVING:
            removed += range(len(old), len(old) + len(span.old or ""))
            unknown += span.old is None and span.op != "blank"  # at least one word went
        old += " " if span.old is None else span.old
    hit = sum(bisect_left(removed, start) < bisect_left(removed, end) for start, end in words.spans(old))
    typed = sum(not character.isspace() for span in revision.spans if span.op in _TYPING for character in span.new)
    return hit + unknown + typed


def imtlab_cost(revision: Revision, words: WordRule) -> int:
    """Huang et al. 2023: 1 for each deletion, replacement or blank, and 1 for each typed character."""
    return sum((span.op in _REMOVING) + len(span.new) * (span.op in _TYPING) for span in revision.spans)


def keys_and_mouse_actions(revision: Revision, words: WordRule) -> int:
    """Barrachina et al. 2009. Typing over a selected span takes no key to delete it."""
    touched = [span for span in revision.spans if span.op != "keep"]
    deleted = sum(span.op == "delete" or (span.op == "blank" and bool((span.old or "").strip())) for span in touched)
    return len(touched) + deleted + sum(len(span.new) for span in touched)


DEFINITIONS: dict[str, Callable[[Revision, WordRule], int]] = {
    "paper": paper_cost,
    "imtlab": imtlab_cost,
    "ksmr": keys_and_mouse_actions,
}


@dataclass(frozen=True)
class Cost:
    """For each revision its cost. Beside round 0, what it would have cost to finish that response by hand."""

    definition: str
    words: WordRule
    width = 2

    @property
    def signature(self) -> str:
        return f"cost|definition:{self.definition}|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        first, final = dialogue.rounds[0], dialogue.closing.text
        by_hand = post_edit(first.text or "", final, self.words)
        ksmr = self.definition == "ksmr"
        accepting, scale = (1, max(len(final), 1)) if ksmr else (0, 1)
        for number, revision in enumerate(dialogue.revisions):
            cost = self._cost(revision) + accepting * (number == len(dialogue.rounds))
            yield cost / scale, (self._cost(by_hand) + accepting) / scale if number == 0 else 0

    def _cost(self, revision: Revision | None) -> int:
        return DEFINITIONS[self.definition](revision, self.words) if revision else 0
