"""Typing with suggestions: what becomes of each, and the keys that this saves. docs/reference/completion.md says how.

The editor `completer` takes these steps, and reports retrace them from its dialogues, at any latency.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from random import Random
from typing import Any, NamedTuple, Self

from rapidfuzz.distance import Prefix

from mtloop.harness.core.completion import at_caret, first_words, suggestion
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.tags import placeholder_spans
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WordRule


@dataclass(frozen=True)
class Typing:
    speed: float  # keys a second
    spread: float  # the deviation of the logarithm of the time between keys
    words: int  # of a suggestion
    latency: float | None  # seconds, in place of each response's own
    seed: int = 0

    @classmethod
    def of(cls, provenance: Mapping[str, Any], seed: int) -> Self | None:
        """From what a run stores of its editor. None unless that types with suggestions."""
        return cls(**provenance["typing"], seed=seed) if "typing" in provenance else None

    def pause(self, reference: str, place: int) -> float:
        """The seconds until the key at `place`. They are the same for every system."""
        return math.exp(self.spread * _deviation(self.seed, reference, place) - self.spread**2 / 2) / self.speed

    def is_late(self, reference: str, place: int, ms: float | None) -> bool:
        """The first suggestion can be made ahead, and one that was not timed counts as instant."""
        seconds = (ms or 0) / 1000 if self.latency is None else self.latency
        return bool(place and seconds) and seconds > self.pause(reference, place)

    def offered(self, reference: str, past: Round, words: WordRule) -> tuple[int, str]:
        """Where a round's suggestion starts in the reference, and its text as it is shown."""
        spans = takewhile(lambda span: span.op != "blank", past.revision.spans if past.revision else ())
        left = "".join(span.new for span in spans)
        left = left if reference.startswith(left) else ""
        template = Template(at_caret(left), words.name) if words.tagged else at_caret(left)
        added = first_words(template, suggestion(template, past.text or ""), self.words)
        if left[-1:].isspace():
            added = added.lstrip() if added[:1].isspace() else ""
        return len(left), added


class Step(NamedTuple):
    """From one request to the next."""

    read: str  # of the suggestion: up to the end of its first wrong word
    taken: str
    takes: int  # keys
    typed: str  # after that


def step(reference: str, place: int, shown: str, words: WordRule) -> Step:
    """One key takes it all, or one word. Keys that agree with the rest send no request; the first other one does."""
    right = Prefix.similarity(shown, reference[place:])
    tail = reference[reference.rfind(" ", 0, place) + 1 : place]
    ends = [end - len(tail) for _, end in words.spans(tail + shown) if end > len(tail)] if shown else []
    whole = [end for end in ends if end <= right]
    takes = 1 if len(whole) == len(ends) else len(whole)
    taken = shown[: whole[-1]] if whole and len(words.keys(shown[: whole[-1]])) > takes else ""
    end = place + right + (right < len(shown) or not shown)
    if words.tagged:  # a placeholder is one key
        end = next((stop for start, stop in placeholder_spans(reference) if start < end < stop), end)
    read = shown[: ends[len(whole)]] if len(whole) < len(ends) else shown
    return Step(read, taken, takes if taken else 0, reference[place + len(taken) : end])


def has_typed(dialogue: Dialogue) -> bool:
    """A system that takes no template suggests nothing: its translation is post-edited."""
    return dialogue.rounds[0].revision is not None


class Retracing:
    """A dialogue's suggestions, by where they start."""

    def __init__(self, dialogue: Dialogue, typing: Typing, words: WordRule) -> None:
        self.reference, self.words, self.rounds = dialogue.closing.text, words, dialogue.rounds
        offers = (typing.offered(self.reference, past, words) for past in dialogue.rounds)
        self.offers = {place: (number, text) for number, (place, text) in enumerate(offers)}

    def steps(self, typing: Typing) -> Iterator[tuple[int, Step]]:
        """Each with the number of its round.

        At another latency than the dialogue's, a request may be one that was never sent. Its answer is taken to be
        the rest of the last suggestion that was.
        """
        reference, starts, place = self.reference, sorted(self.offers), 0
        while place < len(reference):
            start = starts[bisect_right(starts, place) - 1]
            (number, text), since = self.offers[start], reference[start:place]
            is_shown = text.startswith(since) and not typing.is_late(reference, place, self.rounds[number].ms)
            taken = step(reference, place, text[len(since) :] if is_shown else "", self.words)
            yield number, taken
            place += len(taken.taken) + len(taken.typed)

    def keys(self, steps: Sequence[Step]) -> int:
        return sum(one.takes + len(self.words.keys(one.typed)) for one in steps)


@lru_cache(maxsize=8192)  # a report asks for each at every latency
def _deviation(seed: int, reference: str, place: int) -> float:
    return Random(f"{seed}\n{reference}\n{place}").gauss()
