"""Where placeholders belong in a text, going by a guide that has them and shares some of its words."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from mtloop.harness.core.tags import closing_of, is_closing, is_opening, placeholders
from mtloop.harness.core.words import TAGGED

_LEAST_LIKENESS = 0.6
_PART_OF_COMPOUND = 0.75  # the likeness of a word to one that holds it
_SHORTEST_PART = 4  # characters
_FOR_DISTANCE = 0.5  # what a link loses if it runs from one end of the sentence to the other
_FOR_UNLINKED = 0.2  # what a pair loses for each word inside it that the guide lacks

Links = Mapping[int, int]  # for some of the guide's words, the text's word


def projected(guide: str, text: str, source: str) -> dict[str, int]:
    """For each placeholder of `guide`, an offset in `text`, which has none. Half a pair is left out."""
    theirs: list[str] = []
    before: dict[str, int] = {}  # how many words
    for word in TAGGED.split(guide):
        if placeholders(word):
            before.setdefault(word, len(theirs))
        else:
            theirs.append(word)
    spans = TAGGED.spans(text)
    starts, ends = [*(start for start, _ in spans), len(text)], [0, *(end for _, end in spans)]
    ours = TAGGED.split(text)
    links = _links(theirs, ours)
    offsets = {}
    for tag, first in before.items():
        if is_opening(tag) and (last := before.get(closing_of(tag), -1)) >= first:
            inside, untranslated = range(first, last), source.partition(tag)[2].partition(closing_of(tag))[0]
            near = _gap(first, links, len(theirs), len(ours), leans_left=True)
            start, end = (
                _linked_stretch(inside, links, len(theirs), len(ours))
                or _compound([*theirs[first:last], *TAGGED.split(untranslated)], ours, near)
                or _unlinked_stretch(len(inside), links, ours, near)
            )
            offsets[tag], offsets[closing_of(tag)] = starts[start], max(starts[start], ends[end])
        elif not is_opening(tag) and not is_closing(tag):
            left, _, right = guide.partition(tag)
            leans_left = bool(left[-1:].strip()) and not right[:1].isalnum()
            gap = _gap(first, links, len(theirs), len(spans), leans_left)
            offsets[tag] = ends[gap] if leans_left else starts[gap]
    return offsets


def _links(theirs: Sequence[str], ours: Sequence[str]) -> dict[int, int]:
    """One to one, the likeliest first. They may cross, as word order differs."""
    if not theirs or not ours:
        return {}
    theirs, ours = [word.casefold() for word in theirs], [word.casefold() for word in ours]
    likeness = cdist(theirs, ours, scorer=Indel.normalized_similarity)
    for their, word in enumerate(theirs):
        for our, other in enumerate(ours if len(word) >= _SHORTEST_PART else ()):
            if word in other or (len(other) >= _SHORTEST_PART and other in word):
                likeness[their, our] = max(likeness[their, our], _PART_OF_COMPOUND)
    places = [(np.arange(len(words)) + 0.5) / len(words) for words in (theirs, ours)]
    worth = likeness - _FOR_DISTANCE * abs(places[0][:, None] - places[1])
    candidates = np.argwhere(likeness >= _LEAST_LIKENESS)
    links: dict[int, int] = {}
    taken = set()
    for their, our in candidates[np.argsort(-worth[tuple(candidates.T)], kind="stable")].tolist():
        if their not in links and our not in taken:
            links[their] = our
            taken.add(our)
    return links


def _gap(before: int, links: Links, theirs: int, ours: int, leans_left: bool) -> int:
    """How many of the text's words come before a place in the guide. The nearest linked word decides."""
    if before in (0, theirs) or not links:
        return round(before * ours / max(theirs, 1))
    nearest = min(links, key=lambda their: abs(their - before + 0.5 + (0.1 if leans_left else -0.1)))
    return min(max(links[nearest] + before - nearest, 0), ours)


def _linked_stretch(inside: range, links: Links, theirs: int, ours: int) -> tuple[int, int] | None:
    """The text's words that have most links into a pair and fewest out of it."""
    if len(inside) == theirs:
        return 0, ours
    back = {our: their for their, our in links.items()}
    best, total, begun = (0.0, 0, 0), 0.0, 0
    for our in range(ours):
        if total <= 0:
            total, begun = 0.0, our
        total += -_FOR_UNLINKED if our not in back else 1 if back[our] in inside else -1
        best = max(best, (total, begun, our + 1), key=lambda one: one[0])
    if not best[0]:
        return None
    _, start, end = best
    linked = [their for their in inside if their in links]
    # Words at the pair's ends that found no link stand for the unlinked words beside it.
    for _ in range(linked[0] - inside.start):
        start -= start > 0 and start - 1 not in back
    for _ in range(inside[-1] - linked[-1]):
        end += end < ours and end not in back
    return start, end


def _compound(wanted: Sequence[str], ours: Sequence[str], near: int) -> tuple[int, int] | None:
    """A word that holds much of one of the pair's, in either language, though another may be linked to it."""
    found = [
        (likeness / 100 - _FOR_DISTANCE * abs(our - near) / len(ours), our)
        for word in wanted
        for our, other in enumerate(ours)
        if _SHORTEST_PART <= len(word) <= len(other) + 1
        and (likeness := fuzz.partial_ratio(word.casefold(), other.casefold())) >= 100 * _PART_OF_COMPOUND
    ]
    return (max(found)[1], max(found)[1] + 1) if found else None


def _unlinked_stretch(length: int, links: Links, ours: Sequence[str], near: int) -> tuple[int, int]:
    """So many unlinked words, from the nearest. Articles and the like seldom have tags, so it is a long one."""
    free = set(range(len(ours))) - set(links.values())
    if not length or not free:
        return near, min(near + length, len(ours))
    start = min(free, key=lambda our: (len(ours[our]) < _SHORTEST_PART, abs(our - near - 0.1)))
    end = start + 1
    while end - start < length and end in free:
        end += 1
    return start, end
