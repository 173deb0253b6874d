"""A rule says what a search may write for one request. Each decoding method is a rule; the plain one is here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from mtloop.harness.core.words import RAW, continues_run
from mtloop.systems.model.vocabulary import Vocabulary

State = TypeVar("State")


class Allowed(IntEnum):
    """The classes of tokens that a rule may allow next. No class holds a control token."""

    TEXT = 0
    NEW_WORD = 1
    SAME_WORD = 2
    NOTHING = 3
    REST_OF_WORD = 4  # SAME_WORD, after an unfinished token


class Hypothesis(NamedTuple):
    score: float  # log-probability
    tokens: tuple[int, ...]
    state: Any
    parent: int = 0  # its place in the last step's beam


class Unwritten(NamedTuple):
    """The tokens of a translation that a model which fills blanks does not write."""

    lead: Sequence[int] = ()  # before the first blank
    stretches: Sequence[tuple[int, Sequence[int]]] = ()  # the token that closes each fill, and those after the fill


class Rule(ABC, Generic[State]):
    """What may be written for one request. Every path through it must end."""

    start: State
    floor = -math.inf  # hypotheses that score no better are of no use
    given_length = 0  # tokens of the translation that the model does not write; they count towards its length
    spelled: Collection[int] = ()  # the tokens of kept text that `options` may name
    scores_forced_text = True  # False if the rule uses only differences between scores
    expected: Sequence[int] = ()  # text that will probably be written again, in parts; see lookahead.py

    @abstractmethod
    def options(self, state: State, length: int) -> tuple[Allowed, Sequence[int]]:
        """The class of tokens that may come next, and single tokens that may too."""

    @abstractmethod
    def advance(self, state: State, token: int) -> State: ...

    @abstractmethod
    def finished(self, state: State) -> bool: ...

    def extended(self, one: Hypothesis, scores: dict[int, float], place: int) -> list[Hypothesis]:
        """The candidates that `one`, at `place` in the beam, gives with the tokens that have these scores."""
        return [
            Hypothesis(one.score + score, (*one.tokens, token), self.advance(one.state, token), place)
            for token, score in scores.items()
            if one.score + score > self.floor
        ]

    def progress(self, state: State) -> int:
        """A hypothesis that has done more of what it must is not outdone by one that scores better."""
        return 0

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        """Which of `candidates`, sorted best first, make the next beam."""
        return candidates[:width]

    def unwritten(self) -> Unwritten:
        return Unwritten()


class PlainRule(Rule[bool]):
    """Any text, then the end. The state says whether that has come."""

    start = False

    def __init__(self, end: int, limit: int, also: Sequence[int] = ()) -> None:
        self.end, self.limit, self.named = end, limit, (end, *also)

    def options(self, state: bool, length: int) -> tuple[Allowed, Sequence[int]]:
        return (Allowed.TEXT, self.named) if length < self.limit else (Allowed.NOTHING, (self.end,))

    def advance(self, state: bool, token: int) -> bool:
        return token == self.end

    def finished(self, state: bool) -> bool:
        return state


def length_limit(source_tokens: int) -> int:
    """How many tokens a model may write of its own accord."""
    return 2 * source_tokens + 10


def mask_table(vocabulary: Vocabulary, size: int, device: torch.device) -> Tensor:
    """[classes, size], to be added to log-probabilities."""
    texts = [vocabulary.text(token) for token in range(size)]
    is_text = torch.tensor([bool(text) for text in texts], device=device)
    continues = torch.tensor([continues_run(text) for text in texts], device=device)
    letters = torch.tensor([text.lstrip().isalnum() and continues_run(text.lstrip()) for text in texts], device=device)
    # Not "3." nor "-", after which the text would hold a further word.
    within = torch.tensor([len(RAW.spans(f"a{text}")) == 1 for text in texts], device=device)
    inner = torch.zeros_like(is_text)  # the later bytes of a character
    inner[[token for token in vocabulary.fragments if not texts[token]]] = True
    classes = [is_text | inner, is_text & ~continues, (continues & within) | inner, is_text & False, letters]
    return torch.where(torch.stack(classes), 0.0, -torch.inf)


def within_word(allowed: Allowed) -> Allowed:
    """What `allowed` comes to after one of a vocabulary's unfinished tokens."""
    return Allowed.REST_OF_WORD if allowed == Allowed.SAME_WORD else allowed
