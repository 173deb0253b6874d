"""What a person made of the suggestions on one segment, from its log. docs/reference/study-data.md defines each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mtloop.harness.core.fields import Json
from mtloop.harness.core.words import WordRule
from mtloop.studies.events.events import Choose, Edit, Event, Hide, Miss, Restore, Show, is_take
from mtloop.studies.events.text_field import Cell, text_of
from mtloop.studies.events.transcript import transcripts

WAITS, SYSTEM_TIMES = "suggestion_ms", "suggestion_system_ms"  # keys of the details of round 0


@dataclass
class Uptake:
    """Each request was shown, empty, late or failed."""

    suggestions_shown: int = 0
    suggestions_empty: int = 0
    suggestions_late: int = 0  # the person went on before the answer came
    suggestions_failed: int = 0
    suggestions_taken: int = 0  # of those shown: in whole or in part
    shown_ms: float = 0
    characters: int = 0  # of the accepted text. A tag is one, as one key places it.
    characters_taken: int = 0  # of those
    keys_saved: int = 0  # those, less the keys and clicks that went on choosing, taking and taking back


def uptake_of(events: Sequence[Event], words: WordRule) -> Uptake:
    misses = [event.why for event in events if isinstance(event, Miss)]
    uptake = Uptake(
        suggestions_shown=sum(isinstance(event, Show) for event in events),
        suggestions_empty=misses.count("empty"),
        suggestions_late=misses.count("late"),
        suggestions_failed=misses.count("failed"),
        shown_ms=sum(event.shown_ms for event in events if isinstance(event, Hide)),
    )
    taken: set[Cell] = set()
    spent, standing, is_untaken = 0, 0, False
    states = transcripts("", events, False, words)
    state = next(states)
    for event, state in zip(events, states, strict=True):
        is_untaken |= isinstance(event, Show)
        spent += isinstance(event, Choose)
        if isinstance(event, Edit) and is_take(event):
            taken.update(state.cells[event.at : event.at + len(event.text)])
            uptake.suggestions_taken += is_untaken
            is_untaken = False
        if isinstance(event, Edit | Restore):
            before, standing = standing, len(taken.intersection(state.cells))
            spent += standing != before
    runs = (text_of(list(cells)) for is_taken, cells in groupby(state.cells, taken.__contains__) if is_taken)
    uptake.characters = len(words.keys(state.text))
    uptake.characters_taken = sum(len(words.keys(run)) for run in runs)
    uptake.keys_saved = uptake.characters_taken - spent
    return uptake


def times_of(events: Sequence[Event]) -> Json:
    """Of each request that was answered in time, with a suggestion or without."""
    answered = [one for one in events if isinstance(one, Show) or (isinstance(one, Miss) and one.why == "empty")]
    return {
        WAITS: [one.waited_ms for one in answered],
        SYSTEM_TIMES: [one.system_ms for one in answered if one.system_ms is not None],
    }


class GreyText:
    """Follows a log, to tell what stood in grey after each event. page/suggestions.js decides it in the same way."""

    def __init__(self) -> None:
        self._shown: Show | None = None
        self._rank = self._after = 0  # the last is how many characters follow the caret

    def after(self, event: Event, text: str) -> str:
        if isinstance(event, Show):
            self._shown, self._rank, self._after = event, 0, len(text) - event.at
        elif isinstance(event, Choose):
            self._rank = event.rank
        elif event.kind in ("hide", "pause"):
            self._shown = None
        rests = dict(self._rests(text))
        self._rank = self._rank if self._rank in rests else next(iter(rests), self._rank)
        return rests.get(self._rank, "")

    def _rests(self, text: str) -> Iterator[tuple[int, str]]:
        if self._shown and (caret := len(text) - self._after) >= self._shown.at:
            typed = text[self._shown.at : caret]
            for rank, whole in enumerate(self._shown.texts):
                if whole.startswith(typed) and whole[len(typed) :].strip():
                    yield rank, whole[len(typed) :]
