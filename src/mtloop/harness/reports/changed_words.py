"""Which words editors had to change: the net edit from each first response to the finished text, word by word.

Steps in between are passed over. An editor who covers the rest of a sentence in each round would otherwise delete one
word many times.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from mtloop.harness.core.alignment import common_words, post_edit
from mtloop.harness.core.dialogue import Dialogue, accepted_text, is_unlogged
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.cache import cache_report, cached_report, state_of

Order = Literal["times", "share", "excess"]

LEAST_FOR_SHARE = 3  # changes: a word that occurs once is changed always or never


class Tally(NamedTuple):
    """The words of one side of the edit: those of the first responses, or those of the finished texts."""

    changed: dict[str, list[int]]  # for each time, the position of the segment
    occurred: dict[str, int]

    def times(self, word: str) -> int:
        return len(self.changed.get(word, ()))

    def share(self, word: str) -> float:
        return self.times(word) / self.occurred[word]

    def ranked(self, order: Order, other: "Tally") -> list[str]:
        """`excess` is over the times of `other`."""
        words = sorted(self.changed, key=lambda word: (-self.times(word), word))
        if order == "share":
            often = (word for word in words if self.times(word) >= LEAST_FOR_SHARE)
            return sorted(often, key=lambda word: -self.share(word))
        if order == "excess":
            excess = {word: self.times(word) - other.times(word) for word in words}
            return sorted((word for word in words if excess[word] > 0), key=lambda word: -excess[word])
        return words


class ChangedWords(NamedTuple):
    deleted: Tally
    typed: Tally
    dialogues: int  # those whose texts are known
    had_help: bool  # some editor asked the system again, which may then have written words for them

    def segments_of(self, word: str) -> list[int]:
        """Those where it was changed most often come first."""
        times = Counter(at for tally in (self.deleted, self.typed) for at in tally.changed.get(word, ()))
        return sorted(times, key=lambda position: (-times[position], position))


def changed_words(rounds: Rounds) -> ChangedWords:
    """Of the dialogues that count in the arm's figures. It is stored as a report is."""
    comparison, arm = rounds.comparison, rounds.entry.arm.id
    store, counted = comparison.store, set(rounds.identities)
    asked, state = json.dumps(["words", arm, [run.id for run in comparison.runs]]), state_of(store, comparison.runs)
    state += f"|{len(counted)}"  # more may have ended since the rounds were read
    if (cached := cached_report(store, asked, state)) is not None:
        return ChangedWords(**cached)._replace(deleted=Tally(*cached["deleted"]), typed=Tally(*cached["typed"]))
    dialogues = (one for portion in store.portions(arm) for key, one in portion.items() if key in counted)
    found = _tallied(dialogues, comparison.words)
    cache_report(store, asked, state, found._asdict())
    return found


def net_edit(dialogue: Dialogue, words: WordRule) -> Revision | None:
    texts = _texts(dialogue)
    return post_edit(*texts, words) if texts else None


def words_changed_in(dialogue: Dialogue, words: WordRule) -> set[str]:
    return {word for side, kept in _sides(dialogue, words) for word in _outside(side, kept)}


def _texts(dialogue: Dialogue) -> tuple[str, str] | None:
    """The first and the last, unless a log lacks one."""
    first, final = dialogue.rounds[0], accepted_text(dialogue)
    return None if is_unlogged(first) or not (final or dialogue.closing.spans) else (first.text or "", final)


def _sides(dialogue: Dialogue, words: WordRule) -> list[tuple[list[str], set[int]]]:
    """For each of the two texts its words, and the places of those that both have."""
    if (texts := _texts(dialogue)) is None:
        return []
    first, final = map(words.split, texts)
    pairs = common_words(first, final)
    return [(first, {at for at, _ in pairs}), (final, {at for _, at in pairs})]


def _outside(side: list[str], kept: Collection[int]) -> list[str]:
    return [word for at, word in enumerate(side) if at not in kept]


def _tallied(dialogues: Iterable[Dialogue], words: WordRule) -> ChangedWords:
    changed = [defaultdict[str, list[int]](list) for _ in range(2)]
    occurred, known, had_help = [Counter[str]() for _ in range(2)], 0, False
    for dialogue in dialogues:
        sides = _sides(dialogue, words)
        known, had_help = known + bool(sides), had_help or len(dialogue.rounds) > 1
        for number, (side, kept) in enumerate(sides):
            occurred[number].update(side)
            for word in _outside(side, kept):
                changed[number][word].append(dialogue.segment.position)
    deleted, typed = (Tally(dict(one), dict(other)) for one, other in zip(changed, occurred, strict=True))
    return ChangedWords(deleted, typed, known, had_help)
