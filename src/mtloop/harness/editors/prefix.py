"""The prefix protocol (Barrachina et al. 2009), by the word, by the character, and with suggestions of a few words.

The text right of the cursor is recorded as kept, as the editor never touches it, and no system is sent it.
A blank that covered it would charge for its deletion in every round.
"""

from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any

from pydantic import Field

from mtloop.harness.core.completion import MAX_NEXT_WORDS
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.tags import placeholder_spans
from mtloop.harness.core.words import ends_in_run
from mtloop.harness.editors.editor import Turn
from mtloop.harness.measures.keystrokes import Typing, step

_BREACHES = 3  # in a row, after which the editor stops asking


class LeftToRight:
    """Accepts the longest correct prefix, types the next word, and has the rest written anew."""

    rounds = "all"
    prefix_only = True
    figures: tuple[str, ...] = ("wsr", "ksmr")

    def revise(self, turn: Turn) -> Revision:
        if sum(past.matched is False for past in turn.history[-_BREACHES:]) == _BREACHES:
            return turn.finish()
        text, reference = turn.text.lstrip(), turn.reference.strip()
        start = self._accepted(turn, text, reference)
        end = self._next_stop(turn, reference, max(start, _reached(turn, reference)))
        typed, rest = reference[start:end], text[start:]
        spans = [Span("delete", turn.text.removesuffix(text)), Span("keep", text[:start], text[:start])]
        if end == len(reference):
            return Revision(
                [*spans, Span("replace" if rest and typed else "delete" if rest else "insert", rest, typed)]
            )
        typing = Span("insert", "", typed, self._is_open(turn, reference[:end]))
        return Revision([*spans, typing, Span("blank"), Span("keep", rest, rest)])

    def _accepted(self, turn: Turn, text: str, reference: str) -> int:
        inner = turn.words.inner_offsets(text) | turn.words.inner_offsets(reference)
        return max(set(range(_shared(text, reference) + 1)) - inner)

    def _next_stop(self, turn: Turn, reference: str, after: int) -> int:
        return next((end for _, end in turn.words.spans(reference) if end > after), len(reference))

    def _is_open(self, turn: Turn, prefix: str) -> bool:
        return False


class Typist(LeftToRight):
    """Accepts the longest correct prefix, types one character, leaves the word open, and asks again."""

    figures = ("ksmr",)

    def _accepted(self, turn: Turn, text: str, reference: str) -> int:
        shared = _shared(text, reference)
        return min((start for start, _ in _tags_round(shared, turn, text, reference)), default=shared)

    def _next_stop(self, turn: Turn, reference: str, after: int) -> int:
        return next((end for _, end in _tags_round(after + 1, turn, reference)), min(after + 1, len(reference)))

    def _is_open(self, turn: Turn, prefix: str) -> bool:
        return turn.words.may_grow(prefix)


class Completer:
    """Types from left to right at a given speed, and takes the right words of each suggestion that comes in time."""

    rounds = "all"
    prefix_only = True

    def __init__(
        self,
        speed: Annotated[float, Field(gt=0, le=100)] = 5,
        spread: Annotated[float, Field(ge=0, le=3)] = 0.5,
        words: Annotated[int, Field(ge=1, le=MAX_NEXT_WORDS)] = 3,
        latency: Annotated[float, Field(ge=0, le=3600)] | None = None,
    ) -> None:
        self.typing_settings: dict[str, Any] = {"speed": speed, "spread": spread, "words": words, "latency": latency}

    def next_words(self, turn: Turn) -> int | None:
        """The first response is a whole translation, so that typing can be set against post-editing it."""
        return self.typing_settings["words"] if turn.history else None

    def opening_revision(self, turn: Turn) -> Revision:
        return Revision([Span("blank")])

    def revise(self, turn: Turn) -> Revision:
        held, typed, rest = self._step(turn)
        spans = [Span("keep", held, held), Span("insert", "", typed)]
        if not rest:
            return Revision(spans)
        # What was taken may end in a word that goes on, too.
        *before, last = (span for span in spans if span.new)
        return Revision([*before, replace(last, open=ends_in_run(held + typed)), Span("blank")])

    def finish(self, turn: Turn) -> Revision:
        if turn.history[0].revision is None:  # the system suggests nothing
            return turn.finish()
        held, typed, rest = self._step(turn)
        return Revision([Span("keep", held, held), Span("insert", "", typed + rest)])

    def _step(self, turn: Turn) -> tuple[str, str, str]:
        """The text with what is taken, what is typed after it, and what is still to come."""
        typing, past, reference = (
            Typing(**self.typing_settings, seed=turn.seed),
            turn.history[-1],
            turn.reference.strip(),
        )
        place, shown = typing.offered(reference, past, turn.words)
        taken = step(reference, place, "" if typing.is_late(reference, place, past.ms) else shown, turn.words)
        held = reference[:place] + taken.taken
        return held, taken.typed, reference[len(held) + len(taken.typed) :]


def _shared(text: str, reference: str) -> int:
    """How many characters both start with."""
    return sum(1 for _ in takewhile(lambda both: both[0] == both[1], zip(text, reference, strict=False)))


def _tags_round(offset: int, turn: Turn, *texts: str) -> list[tuple[int, int]]:
    """The placeholders that `offset` lies inside. One is placed whole, with one key."""
    spans = (span for text in texts for span in placeholder_spans(text)) if turn.words.tagged else ()
    return [(start, end) for start, end in spans if start < offset < end]


def _reached(turn: Turn, reference: str) -> int:
    """How far the last revision got. Each goes further, even if the system has lost some of it."""
    last = turn.history[-1].revision if turn.history else None
    prefix = "".join(span.new for span in takewhile(lambda span: span.op != "blank", last.spans)) if last else ""
    return len(prefix) if reference.startswith(prefix) else 0
