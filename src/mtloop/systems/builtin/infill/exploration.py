"""Infilling that steers round rejected words and remembers every fill that it tries, and the words found that way."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mtloop.harness.core.protocol import Round
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW, continues_run, ends_in_run
from mtloop.systems.builtin.infill.rejections import rejections
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.blanks import BlankRule, FillState
from mtloop.systems.search.rule import Allowed, Hypothesis

# No ban outright, so that every search ends, whatever has been rejected.
_PENALTY_NATS = 20.0


@dataclass
class Trial:
    """A fill, or the start of one."""

    text: str  # with the half-typed word that it completes
    spans: list[tuple[int, int]]  # of its words
    settled: int  # how many of them the tokens before its last had closed
    score: float  # its log-probability, from the start of the blank
    before: float  # that of its settled words
    tokens: tuple[int, ...]  # those after its settled words
    following: dict[int, float] = field(default_factory=dict)  # log-probabilities of next tokens

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    @property
    def fresh(self) -> list[str]:
        return self.words[self.settled :]


class ExplorationRule(BlankRule):
    shows_half_typed = True

    def __init__(
        self, vocabulary: Vocabulary, template: Template, limit: int, history: Sequence[Round], steer: bool
    ) -> None:
        super().__init__(vocabulary, template, limit)
        by_place = rejections(history, self.template)
        self.rejected = [by_place[blank.place] for blank in self.blanks]
        self.ever_rejected = frozenset[str]().union(*by_place)
        self.steer = steer
        self.trials: list[dict[tuple[int, ...], Trial]] = [{} for _ in self.blanks]

    def options(self, state: FillState, length: int) -> tuple[Allowed, Sequence[int]]:
        allowed, named = super().options(state, length)
        # After a piece such as "Haus@@" no token is named, and SAME_WORD may hold none: the search would die there.
        if allowed == Allowed.TEXT and named and self._barred(state) and ends_in_run(self._trial(state).text):
            return Allowed.SAME_WORD, named  # so the best tokens are those that make another word of it
        return allowed, named

    def extended(self, one: Hypothesis, scores: dict[int, float], place: int) -> list[Hypothesis]:
        trial = self._trial(one.state)
        trial.following = scores | trial.following
        if self._barred(one.state):
            scores = {token: score - _PENALTY_NATS * self.closes(trial, token) for token, score in scores.items()}
        return super().extended(one, scores, place)

    def closes(self, trial: Trial, token: int) -> bool:
        """Whether the last word of `trial` is over if `token` follows."""
        if trial.tokens and trial.tokens[-1] in self.vocabulary.unfinished:
            return False
        return not (ends_in_run(trial.text) and continues_run(self.vocabulary.text(token)))

    def is_whole(self, blank: int, trial: Trial) -> bool:
        """Whether the model would rather end the fill here than not."""
        return trial.following.get(self.closers[blank], -math.inf) > math.log(0.5)

    def _barred(self, state: FillState) -> bool:
        rejected = self.rejected[state.blank]
        if not (self.steer and rejected):
            return False
        trial = self._trial(state)
        is_typed = len(trial.text.strip()) <= len(self.blanks[state.blank].typed)
        return not is_typed and not rejected.isdisjoint(trial.fresh)

    def _trial(self, state: FillState) -> Trial:
        blank, fill = state
        known = self.trials[blank]
        for size in range(len(fill) + 1) if fill not in known else ():  # forced text is read without a step
            if (start := fill[:size]) not in known:
                known[start] = self._after(known.get(start[:-1]), FillState(blank, start))
        return known[fill]

    def _after(self, parent: Trial | None, state: FillState) -> Trial:
        blank = self.blanks[state.blank]
        seen = self.vocabulary.encode(blank.after.text) if blank.after and not self.vocabulary.marks_spaces else []
        spelling = blank.openings and not blank.opening_of(state.fill)
        text = "" if spelling else blank.typed + self.decoded(blank, state.fill, [] if blank.typed else seen)
        if parent is None:
            return Trial(text, [], 0, 0.0, 0.0, ())
        token = state.fill[-1]
        score = parent.score + parent.following.get(token, 0.0)
        if parent.text and self.closes(parent, token):
            return Trial(text, RAW.spans(text), len(parent.spans), score, parent.score, (token,))
        return Trial(text, RAW.spans(text), parent.settled, score, parent.before, (*parent.tokens, token))


class Word(NamedTuple):
    text: str
    repeat: int  # how often it stands earlier in the same fill


@dataclass
class Evidence:
    """For one word in one blank. All but `mass` are of the likeliest fill that reaches it."""

    mass: float  # the probability of all fills that were seen to hold it
    reach: float  # that of the fill up to and with it
    own: float  # that of the word, given the fill before it
    position: int
    tokens: tuple[int, ...]
    characters: int  # that the editor would have to type


def candidates(rule: ExplorationRule, blank: int) -> dict[Word, Evidence]:
    """Rejected words are none."""
    trials, typed = rule.trials[blank], len(rule.blanks[blank].typed)
    openings = [trials[one.tokens].score for one in rule.blanks[blank].openings if one.tokens in trials]
    given = max(openings, default=0.0)  # a half-typed word is certain
    given += math.log(sum(math.exp(score - given) for score in openings) or 1)
    found: dict[Word, Evidence] = {}
    for trial in trials.values():
        if not (closing := closing_probability(rule, trial)):
            continue
        reach = math.exp(min(trial.score - given, 0)) * closing
        own = math.exp(min(trial.score - (trial.before if trial.settled else given), 0)) * closing
        for position, word in list(enumerate(numbered(trial.words)))[trial.settled :]:
            characters = len(word.text) - (0 if position else typed)
            if word.text in rule.rejected[blank] or characters <= 0:
                continue
            earlier = found.get(word)
            if not earlier or reach > earlier.reach:
                mass = earlier.mass if earlier else 0.0
                found[word] = Evidence(mass, reach, own, position, trial.tokens, characters)
            found[word].mass += reach
    return found


def numbered(words: list[str]) -> list[Word]:
    seen: Counter[str] = Counter()
    found = []
    for word in words:
        found.append(Word(word, seen[word]))
        seen[word] += 1
    return found


def closing_probability(rule: ExplorationRule, trial: Trial) -> float:
    return sum(math.exp(score) for token, score in trial.following.items() if rule.closes(trial, token))
