"""Unconstrained search."""

from collections.abc import Sequence

from mtloop.systems.search.masks import Allowed
from mtloop.systems.search.rule import Rule


def length_limit(source_tokens: int) -> int:
    """How many tokens a model may write of its own accord."""
    return 2 * source_tokens + 10


class Plain(Rule[bool]):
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
