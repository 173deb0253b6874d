"""Mends words without retyping the letters that are there, as people do with an ending."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from mtloop.harness.core.alignment import rewritten
from mtloop.harness.core.revision import Revision, Span

_WORTH_KEEPING = 3  # characters in a row


def inside_words(revision: Revision) -> Revision:
    """With the same result."""
    return Revision(
        part
        for span in revision.spans
        for part in (_mended(span.old or "", span.new) if span.op == "replace" else [span])
    )


def letters_to_mend(old: str, new: str) -> int:
    """How many characters other than spaces have to be typed."""
    return sum(not character.isspace() for span in _mended(old, new) if span.op != "keep" for character in span.new)


def _mended(old: str, new: str) -> Iterator[Span]:
    ours = theirs = 0
    for our, their, size in SequenceMatcher(None, old, new).get_matching_blocks():
        if size >= _WORTH_KEEPING or size == 0:  # the last block is empty
            yield from rewritten(old[ours:our], new[theirs:their])
            ours, theirs = our + size, their + size
            yield Span("keep", old[our:ours], old[our:ours])
