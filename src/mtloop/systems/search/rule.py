"""What a search may write, and what it has written."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from mtloop.systems.search.masks import Allowed

State = TypeVar("State")


class Hypothesis(NamedTuple):
    score: float  # log-probability
    tokens: tuple[int, ...]
    state: Any
    parent: int = 0  # its place in the last step's beam


class Rule(ABC, Generic[State]):
    """What may be written for one request. Every path through it must end."""

    start: State
    floor = -math.inf  # hypotheses that score no better are of no use
    given_length = 0  # tokens of the translation that the model does not write; they count towards its length
    spelled: Collection[int] = ()  # the tokens of kept text that `options` may name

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

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        """Which of `candidates`, sorted best first, make the next beam."""
        return candidates[:width]
