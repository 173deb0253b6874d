"""What a search finds out about one blank: every fill that it tries, and the words found that way."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from mtloop.harness.core.words import RAW, continues_run, ends_in_run
from mtloop.systems.builtin.infill.rejections import Rejected
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.blanks import Blank
from mtloop.systems.search.rule import Allowed

# No ban outright, so that every search ends, whatever has been rejected.
_PENALTY_NATS = 20.0

Fill = tuple[int, ...]

_continues_run = lru_cache(maxsize=2**16)(continues_run)  # asked of every token that is tried


@dataclass
class Trial:
    """A fill, or the start of one."""

    text: str  # with the half-typed word that it completes
    words: list[str]
    settled: int  # how many of them the tokens before its last had closed
    score: float  # its log-probability, from the start of the blank
    before: float  # that of its settled words
    tokens: Fill  # those after its settled words
    following: dict[int, float] = field(default_factory=dict)  # log-probabilities of next tokens

    @cached_property
    def may_grow(self) -> bool:
        """Whether a letter would become part of its last word."""
        return ends_in_run(self.text)


class Word(NamedTuple):
    text: str
    repeat: int  # how often it stands earlier in the same fill


@dataclass
class Evidence:
    """For one word in one blank. All but `mass` are of the likeliest fill that reaches it."""

    mass: float  # the probability of all fills that were seen to hold it; 0 if only the editor's blank covered it
    reach: float  # that of the fill up to and with it
    own: float  # that of the word, given the fill before it
    position: int
    tokens: Fill
    characters: int  # that the editor would have to type
    before: Sequence[str] = ()  # the fill's words
    ending: float = 0  # the probability that the fill ends with it


class Steering(NamedTuple):
    """How a search treats the words that were rejected in a blank."""

    avoids: bool
    doubts: bool  # whether those that are not firm may come back

    def excluded(self, rejected: Rejected) -> frozenset[str]:
        return rejected.firm if self.doubts else rejected.words


@dataclass
class Gap:
    """One blank, as a search explores it."""

    vocabulary: Vocabulary
    blank: Blank
    rejected: Rejected
    steering: Steering
    closers: Collection[int]  # the tokens with which a fill ends
    seen: Sequence[int]  # the tokens before a fill, as far as its spacing depends on them
    trials: dict[Fill, Trial] = field(default_factory=dict)

    def allowed(self, fill: Fill, allowed: Allowed, named: Sequence[int]) -> Allowed:
        """After a rejected word, the best tokens are to be those that make another word of it."""
        # After a piece such as "Haus@@" no token is named, and SAME_WORD may hold none: the search would die there.
        if allowed == Allowed.TEXT and named and self._barred(fill) and self.trial(fill).may_grow:
            return Allowed.SAME_WORD
        return allowed

    def steered(self, fill: Fill, scores: dict[int, float]) -> dict[int, float]:
        """Notes the scores of the tokens after `fill`, and lowers those that would leave a rejected word standing."""
        trial = self.trial(fill)
        trial.following = scores | trial.following
        if not self._barred(fill):
            return scores
        return {token: score - _PENALTY_NATS * self._closes(trial, token) for token, score in scores.items()}

    def is_doubtful(self, fill: Fill) -> bool:
        """Whether it holds a whole word that the editor removed."""
        trial = self.trial(fill)
        return self.steering.avoids and not self.rejected.words.isdisjoint(trial.words[: trial.settled])

    def ending(self, trial: Trial) -> float:
        """The probability that the fill ends here."""
        return sum(math.exp(trial.following[token]) for token in self.closers if token in trial.following)

    def trial(self, fill: Fill) -> Trial:
        for size in range(len(fill) + 1) if fill not in self.trials else ():  # forced text is read without a step
            if (start := fill[:size]) not in self.trials:
                self.trials[start] = self._after(self.trials.get(start[:-1]), start)
        return self.trials[fill]

    def fills(self) -> Iterator[tuple[str, bool]]:
        """Those that end in a whole word, each with whether the model would rather end it there than not."""
        for trial in self.trials.values():
            if trial.words and self._closing(trial):
                yield trial.text, self.ending(trial) > 0.5
        yield from ((stretch, True) for stretch in self._covered())

    def candidates(self) -> dict[Word, Evidence]:
        trials, typed, excluded = self.trials, len(self.blank.typed), self.steering.excluded(self.rejected)
        openings = [trials[one.tokens].score for one in self.blank.openings if one.tokens in trials]
        given = max(openings, default=0.0)  # a half-typed word is certain
        given += math.log(sum(math.exp(score - given) for score in openings) or 1)
        found: dict[Word, Evidence] = {}
        for trial in trials.values():
            if not (closing := self._closing(trial)):
                continue
            reach = math.exp(min(trial.score - given, 0)) * closing
            own = math.exp(min(trial.score - (trial.before if trial.settled else given), 0)) * closing
            for position, word in list(enumerate(numbered(trial.words)))[trial.settled :]:
                characters = len(word.text) - (0 if position else typed)
                if word.text in excluded or characters <= 0:
                    continue
                earlier = found.get(word)
                if not earlier or reach > earlier.reach:
                    mass, before = earlier.mass if earlier else 0.0, trial.words[:position]
                    ending = self.ending(trial) / closing
                    found[word] = Evidence(mass, reach, own, position, trial.tokens, characters, before, ending)
                found[word].mass += reach
        for words in map(RAW.split, self._covered()):
            for position, word in enumerate(numbered(words)):
                if word.text not in excluded and word not in found:
                    found[word] = Evidence(0.0, 0.0, 0.0, position, (), len(word.text), words[:position])
        return found

    def _covered(self) -> list[str]:
        """The text that the editor last removed here, if parts of it may come back."""
        if not self.steering.doubts or self.blank.typed:
            return []
        return [f" {text}" if text[0].isalnum() else text for text in self.rejected.stretches[-1:]]

    def _closes(self, trial: Trial, token: int) -> bool:
        """Whether the last word of `trial` is over if `token` follows."""
        if trial.tokens and trial.tokens[-1] in self.vocabulary.unfinished:
            return False
        return not (trial.may_grow and _continues_run(self.vocabulary.text(token)))

    def _closing(self, trial: Trial) -> float:
        return sum(math.exp(score) for token, score in trial.following.items() if self._closes(trial, token))

    def _barred(self, fill: Fill) -> bool:
        if not (self.steering.avoids and (excluded := self.steering.excluded(self.rejected))):
            return False
        trial = self.trial(fill)
        is_typed = len(trial.text.strip()) <= len(self.blank.typed)
        return not is_typed and not excluded.isdisjoint(trial.words[trial.settled :])

    def _after(self, parent: Trial | None, fill: Fill) -> Trial:
        blank = self.blank
        spelling = blank.openings and not blank.opening_of(fill)
        text = "" if spelling else blank.typed + blank.decoded(self.vocabulary, fill, self.seen)
        if text and blank.allowed != Allowed.TEXT:  # only a half-typed word may be finished here
            text = text[: RAW.spans(text)[0][1]]
        if parent is None:
            return Trial(text, [], 0, 0.0, 0.0, ())
        token = fill[-1]
        score = parent.score + parent.following.get(token, 0.0)
        if parent.text and self._closes(parent, token):
            return Trial(text, RAW.split(text), len(parent.words), score, parent.score, (token,))
        return Trial(text, RAW.split(text), parent.settled, score, parent.before, (*parent.tokens, token))


def numbered(words: Sequence[str]) -> list[Word]:
    seen: Counter[str] = Counter()
    found = []
    for word in words:
        found.append(Word(word, seen[word]))
        seen[word] += 1
    return found
