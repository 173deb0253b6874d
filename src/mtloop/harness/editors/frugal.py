"""The editor `frugal`, who asks the system only while that is likely to save time.

It decides from what it has paid to read, at fixed rates and a stated wait. So its dialogues depend neither on the
clock nor on the cost that a report shows.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field
from rapidfuzz.distance import Prefix

from mtloop.harness.core.alignment import common_words, post_edit
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.editors.editor import Turn
from mtloop.harness.measures.effort.counts import edits_of, finish_of, length_in_words
from mtloop.harness.measures.effort.model import EffortModel, shipped_model

_REMEMBERED = 6  # responses; each weighs half as much as the next

Gap = Sequence[int]  # the positions in the reference of missing words that stand together


class Frugal:
    """Asks only where the words that it expects are worth more than the request, the wait and the rereading."""

    rounds = "all"

    def __init__(
        self,
        wait: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.3,
        trust: Annotated[float, Field(ge=0, le=1)] = 0.45,
        prefix_only: bool = False,
        effort: str | None = None,
    ) -> None:
        self.wait, self.trust, self.prefix_only = wait, trust, prefix_only
        self.model = shipped_model() if effort is None else EffortModel.read(Path(effort))
        self.provenance = {"rates": self.model.digest, "wait": wait, "trust": trust}

    def revise(self, turn: Turn) -> Revision:
        first, *answers = turn.history if turn.own_history and turn.history else [Round(text=turn.text)]
        if answers and answers[-1].matched is False:
            return turn.finish()
        way = _ByPrefix if self.prefix_only or turn.uses == "prefix" else _ByTemplate
        weighing = way(turn, first.text or "", self.model, self.wait)
        trust = self.trust
        for answer in answers[-_REMEMBERED:]:
            trust = (trust + weighing.share_supplied(answer)) / 2
        return weighing.request(trust, is_first=not answers) or turn.finish()


class _Weighing:
    """The seconds that one turn's choices would take. `trust` is the share of a gap that the system should supply."""

    def __init__(self, turn: Turn, first_response: str, model: EffortModel, wait: float) -> None:
        self.turn, self.first_response, self.rates = turn, first_response, model.seconds_per
        self.lengths = [length_in_words(word) for word in turn.wanted]
        distance = finish_of(post_edit(first_response, turn.reference, turn.words)).distance
        # A forecast counts only a share of the work towards a reference, but the whole of a wait.
        self.asking = self.rates.request + wait / float(model.allowance.at(np.array(distance)))

    def length(self, positions: Iterable[int]) -> float:
        return sum(self.lengths[at] for at in positions)

    def typing(self, positions: Gap) -> float:
        edits = edits_of(Revision([Span("insert", "", " ".join(self.turn.wanted[at] for at in positions))]))
        return edits.typed_word * self.rates.typed_word + edits.typed_character * self.rates.typed_character

    def missing_from(self, text: str) -> list[int]:
        right = {their for _, their in common_words(self.turn.words.split(text), self.turn.wanted)}
        return [at for at in range(len(self.lengths)) if at not in right]


class _ByTemplate(_Weighing):
    """Mends the short gaps by hand. In each long one it types the first word, and leaves a blank for the others."""

    def request(self, trust: float, is_first: bool) -> Revision | None:
        blanks = [gap[1:] for gap in _gaps(self.turn.missing) if self._saving(gap[1:], trust) > 0]
        if not blanks:
            return None
        left_out = {at for blank in blanks for at in blank}
        seen = self.length(at for at in range(blanks[0][0], len(self.lengths)) if at not in left_out)
        if sum(self._saving(blank, trust) for blank in blanks) <= self.asking + seen * self.rates.seen_word:
            return None
        return self.turn.type(set(self.turn.missing) - left_out)

    def share_supplied(self, answer: Round) -> float:
        asked = self.length(self.missing_from(answer.revision.text if answer.revision else ""))
        return max(1 - self.length(self.missing_from(answer.text or "")) / asked, 0) if asked else 0

    def _saving(self, blank: Gap, trust: float) -> float:
        """All of a fill is read. If it is wrong, the editor must also go back to it and delete it."""
        mending = self.rates.place + self.length(blank) * self.rates.deleted_word
        return trust * self.typing(blank) - self.length(blank) * self.rates.new_word - (1 - trust) * mending


class _ByPrefix(_Weighing):
    """Works from left to right, types the first word of a gap, and leaves the text after it untouched.

    It has paid to read the whole first response, but a later one only up to its first wrong word. So after the first
    it asks at that word or not at all, and expects the gaps ahead to be those of the first response.
    """

    def request(self, trust: float, is_first: bool) -> Revision | None:
        turn = self.turn
        right = self._right_words(turn.text)
        gaps = _gaps(turn.missing) if is_first else self._gaps_from(right)
        savings = self._savings(gaps, trust)[: None if is_first else 1]
        if max(savings, default=0) <= 0:
            return None
        hint = gaps[savings.index(max(savings))][0]
        passed = next((our + 1 for our, their in turn.pairs if their == hint - 1), 0) if is_first else right
        cut = [*(start for start, _ in turn.words.spans(turn.text)), len(turn.text)][passed]
        mended = post_edit(turn.text[:cut], turn.reference[: turn.words.spans(turn.reference)[hint][1]], turn.words)
        return Revision([*mended.spans, Span("blank"), Span("keep", turn.text[cut:], turn.text[cut:])])

    def share_supplied(self, answer: Round) -> float:
        sent = sum(len(self.turn.words.split(part.text)) for part in answer.template.kept)
        asked = self.length(at for gap in self._gaps_from(sent)[:1] for at in gap)
        return min(self.length(range(sent, self._right_words(answer.text or ""))) / asked, 1) if asked else 0

    def _right_words(self, text: str) -> int:
        return Prefix.similarity(self.turn.words.split(text), self.turn.wanted)

    def _gaps_from(self, start: int) -> list[Gap]:
        later = (at for at in self.missing_from(self.first_response) if at > start)
        return _gaps([start, *later]) if start < len(self.lengths) else []

    def _savings(self, gaps: Sequence[Gap], trust: float) -> list[float]:
        """Of asking at each gap. All the rest is read again, and a later gap is mended only if the one before is."""
        missing, rates = {at for gap in gaps for at in gap}, self.rates
        each = (size * (rates.new_word if at in missing else rates.seen_word) for at, size in enumerate(self.lengths))
        read = list(accumulate(each))
        savings, later = [], 0.0
        for gap in reversed(gaps):
            savings.append(trust * (self.typing(gap[1:]) + later) - self.asking - (read[-1] - read[gap[0]]))
            later = trust * (rates.place + self.typing(gap) + later)
        return savings[::-1]


def _gaps(missing: Iterable[int]) -> list[Gap]:
    return [[at for _, at in run] for _, run in groupby(enumerate(missing), lambda both: both[1] - both[0])]
