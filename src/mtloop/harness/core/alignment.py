"""Aligns two texts by their longest common subsequence of words, and writes the edit between them as a revision."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import WordRule


def common_words(ours: Sequence[str], theirs: Sequence[str], anchors: Collection[int] = ()) -> list[tuple[int, int]]:
    """Pairs of positions that hold equal words, in order.

    They cover as many as can be of `anchors`, which are positions in `theirs`, and then as many other words.
    On a tie each pair in turn is the leftmost possible, first in `theirs` and then in `ours`.
    """
    if not anchors:
        return _longest_common(ours, theirs)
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
    return _post_edit(text, target, words, frozenset(anchors))


@lru_cache(maxsize=2)  # each cost of a dialogue asks for the same one
def _post_edit(text: str, target: str, words: WordRule, anchors: frozenset[int]) -> Revision:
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
    kept_from = our_offset = their_offset = next_word = 0
    for our, their in [*pairs, (len(ours) - 1, len(theirs) - 1)]:
        (start, end), (their_start, their_end) = ours[our], theirs[their]
        old, new = text[our_offset:start], target[their_offset:their_start]
        if old != new or old.strip():  # between most words there is only the same space, and the kept text goes on
            between = range(next_word, their)
            if all(word in typed for word in between):
                before, old, new, after = _within_spaces(old, new)
                kept = text[kept_from : our_offset + before]
                spans += Span("keep", kept, kept), _change(old, new)
                kept_from = start - after
            else:
                kept, kept_from = text[kept_from:our_offset], start
                spans.append(Span("keep", kept, kept))
                spans += with_blanks(old, list(_typed_pieces(target, theirs, between, typed, their_offset)))
        our_offset, their_offset, next_word = end, their_end, their + 1
    return Revision([*spans, Span("keep", text[kept_from:], text[kept_from:])])


def rewritten(old: str, new: str) -> list[Span]:
    """The change from `old` to `new`, keeping the spaces that both have at either end."""
    if old == new and not old.strip():
        return [Span("keep", old, old)]
    before, removed, written, after = _within_spaces(old, new)
    head, tail = old[:before], old[len(old) - after :]
    return [Span("keep", head, head), _change(removed, written), Span("keep", tail, tail)]


def with_blanks(old: str, pieces: list[str | None]) -> Iterator[Span]:
    """Types `pieces` in place of `old`, which the first blank covers. A piece that is None is a blank."""
    if pieces[0] is not None:
        space = old[: _shared_spaces(old, pieces[0])]
        old, pieces[0] = old.removeprefix(space), pieces[0].removeprefix(space)
        yield Span("keep", space, space)
    for piece in pieces:
        if piece is None:
            yield Span("blank", old)
            old = ""
        else:
            yield Span("insert", "", piece)


def _change(old: str, new: str) -> Span:
    return Span("replace" if old and new else "delete" if old else "insert", old, new)


def _within_spaces(old: str, new: str) -> tuple[int, str, str, int]:
    """How many spaces both start with, both texts less the spaces that they share, and how many both end with."""
    before = _shared_spaces(old, new)
    old, new = old[before:], new[before:]
    after = _shared_spaces(old[::-1], new[::-1])
    return before, old[: len(old) - after], new[: len(new) - after], after


def _longest_common(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """Without weights, a row of the table fits the bits of one integer (Hyyrö 2004).

    The lowest bit is our last word. In row t, the zeros among the lowest k bits count the common words of theirs[t:]
    and our last k.
    """
    places: dict[str, int] = {}
    for place, word in enumerate(reversed(ours)):
        places[word] = places.get(word, 0) | 1 << place
    row = unread = (1 << len(ours)) - 1
    rows = []
    for word in reversed(theirs):
        if matched := row & places.get(word, 0):
            row = ((row + matched) | (row - matched)) & unread
        rows.append(row)
    pairs = []
    for their, word in enumerate(theirs):
        gains = ~rows.pop() & unread
        # Our leftmost such word is paired, unless to pass over the words before it would lose a pair.
        if (left := (places.get(word, 0) & unread).bit_length()) and not gains >> left:
            pairs.append((len(ours) - left, their))
            unread = (1 << (left - 1)) - 1
    return pairs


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


def _shared_spaces(old: str, new: str) -> int:
    """How many spaces both start with."""
    count = 0
    while (space := old[count : count + 1]).isspace() and new.startswith(space, count):
        count += 1
    return count
