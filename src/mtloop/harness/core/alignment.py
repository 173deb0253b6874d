"""Aligns two texts by their longest common subsequence of words, and writes the edit between them as a revision."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, takewhile

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import WordRule


def common_words(ours: Sequence[str], theirs: Sequence[str], anchors: Collection[int] = ()) -> list[tuple[int, int]]:
    """Pairs of positions that hold equal words, in order.

    They cover as many as can be of `anchors`, which are positions in `theirs`, and then as many other words.
    On a tie each pair in turn is the leftmost possible, first in `theirs` and then in `ours`.
    """
    numbers = {word: number for number, word in enumerate(ours)}
    weights = [len(theirs) + 1 if their in anchors else 1 for their in range(len(theirs))]
    best = _best_weights([numbers[word] for word in ours], [numbers.get(word, -1) for word in theirs], weights)
    pairs, start = [], 0
    for their, word in enumerate(theirs):
        if numbers.get(word, -1) >= start:  # a word's number is its last position
            our = ours.index(word, start)
            if best[their + 1][~(our + 1)] + weights[their] == best[their][~start]:
                pairs.append((our, their))
                start = our + 1
    return pairs


def post_edit(text: str, target: str, words: WordRule, anchors: Collection[int] = ()) -> Revision:
    """All the way from `text` to `target`."""
    wanted = words.split(target)
    return revise_towards(text, target, words, common_words(words.split(text), wanted, anchors), range(len(wanted)))


def revise_towards(
    text: str, target: str, words: WordRule, pairs: Sequence[tuple[int, int]], typed: Collection[int]
) -> Revision:
    """Keep the paired words of `text`, type the `typed` words of `target`, and leave blanks for its other words.

    So each kept part is a slice of `target`, with its spacing. Wrong words next to a blank are covered by it.
    """
    ours = [*words.spans(text), (len(text), len(text))]
    theirs = [*words.spans(target), (len(target), len(target))]
    spans: list[Span] = []
    our_offset = their_offset = next_word = 0
    for our, their in [*pairs, (len(ours) - 1, len(theirs) - 1)]:
        old = text[our_offset : ours[our][0]]
        between = range(next_word, their)
        if all(word in typed for word in between):
            spans += rewritten(old, target[their_offset : theirs[their][0]])
        else:
            pieces = _typed_pieces(target, theirs, between, typed, their_offset)
            spans += with_blanks(old, list(pieces))
        kept = text[slice(*ours[our])]
        spans.append(Span("keep", kept, kept))
        our_offset, their_offset, next_word = ours[our][1], theirs[their][1], their + 1
    return Revision(spans)


def rewritten(old: str, new: str) -> list[Span]:
    """The change from `old` to `new`, keeping the spaces that both have at either end."""
    if old == new and not old.strip():  # as between most words, so it is worth being quick
        return [Span("keep", old, old)]
    before = _shared_space(old, new)
    old, new = old.removeprefix(before), new.removeprefix(before)
    after = _shared_space(old[::-1], new[::-1])[::-1]
    old, new = old.removesuffix(after), new.removesuffix(after)
    change = Span("replace" if old and new else "delete" if old else "insert", old, new)
    return [Span("keep", before, before), change, Span("keep", after, after)]


def with_blanks(old: str, pieces: list[str | None]) -> Iterator[Span]:
    """Types `pieces` in place of `old`, which the first blank covers. A piece that is None is a blank."""
    if pieces[0] is not None:
        space = _shared_space(old, pieces[0])
        old, pieces[0] = old.removeprefix(space), pieces[0].removeprefix(space)
        yield Span("keep", space, space)
    for piece in pieces:
        if piece is None:
            yield Span("blank", old)
            old = ""
        else:
            yield Span("insert", "", piece)


def _best_weights(ours: list[int], theirs: list[int], weights: list[int]) -> list[NDArray[np.int32]]:
    """At [t][~o], the weight for theirs[t:] and ours[o:]. Rows run backwards, as numpy accumulates forwards."""
    rows = (np.array(theirs)[:, None] == np.array([-2, *reversed(ours)])) * np.array(weights, np.int32)[:, None]
    best = [np.zeros(len(ours) + 1, np.int32)]
    for their in reversed(range(len(theirs))):
        row = later = best[-1]
        if theirs[their] >= 0:  # a word that `ours` lacks changes nothing
            row = rows[their]
            paired = row[1:]
            paired += later[:-1]
            np.maximum.accumulate(np.maximum(row, later, out=row), out=row)
        best.append(row)
    return best[::-1]


def _typed_pieces(
    target: str, spans: Sequence[tuple[int, int]], between: range, typed: Collection[int], offset: int
) -> Iterator[str | None]:
    """Typed text and blanks. A space is typed only where it joins typed text to a kept word."""
    for is_typed, group in groupby(between, key=lambda word: word in typed):
        run = list(group)
        start = offset if run[0] == between[0] else spans[run[0]][0]
        end = spans[run[-1] + 1][0] if run[-1] == between[-1] else spans[run[-1]][1]
        yield target[start:end] if is_typed else None


def _shared_space(old: str, new: str) -> str:
    """The spaces that both start with."""
    shared = takewhile(lambda both: both[0] == both[1] and both[0].isspace(), zip(old, new, strict=False))
    return "".join(space for space, _ in shared)
