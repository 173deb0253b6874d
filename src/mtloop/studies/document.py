"""A block that is shown whole: how far a participant has come in it, and where they may go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import Participant, Step, StudyTransaction, progress_of
from mtloop.studies.events.events import Accept, Leave, RefusalError, from_stored
from mtloop.studies.study import Study


@dataclass(frozen=True)
class OpenDocument:
    """Segments are first accepted in order. The document ends when the last one is."""

    steps: range
    segments: Sequence[Segment]
    left: dict[int, Accept | Leave]  # by step: how the person last left it

    @classmethod
    def at(cls, transaction: StudyTransaction, study: Study, person: Participant, step: Step | None) -> Self | None:
        """`step` is the person's current one. None unless it is a segment of a document."""
        if step is None or step.segment is None or step.block not in study.design.documents:
            return None
        block = study.design.blocks[step.block]
        steps = range(first := person.step - block.index(step.segment), first + len(block))
        exits = from_stored(transaction.events_of_steps(person, steps, ("accept", "leave")))
        left = {event.step: event for event in exits if isinstance(event, Accept | Leave)}
        return cls(steps, [study.segments[position] for position in block], left)

    @property
    def accepted(self) -> int:
        return sum(isinstance(event, Accept) for event in self.left.values())

    def step_after(self, event: Accept | Leave) -> int:
        """A segment that was accepted is left only by accepting it again, so that it always has a finished text."""
        furthest = self.steps.start + self.accepted
        is_furthest = event.step == furthest
        if isinstance(event, Accept) and event.to is None:
            return furthest + is_furthest
        if event.to is None or is_furthest != isinstance(event, Leave) or not self.steps.start <= event.to <= furthest:
            raise RefusalError(422, "That segment cannot be opened from here.")
        return event.to

    def view(self) -> Json:
        """A segment that has not been reached shows no first response, which would be read on another's clock."""
        exits = map(self.left.get, self.steps)
        rows = [
            {"source": segment.source, "text": event and event.text, "accepted": isinstance(event, Accept)}
            for segment, event in zip(self.segments, exits, strict=True)
        ]
        return {"first_step": self.steps.start, "rows": rows}


def pending_segments(store: Store, study: Study) -> Counter[str | None]:
    """By condition: the accepted segments that are no dialogues yet, as their documents have not ended."""
    pending = Counter[str | None]()
    people = progress_of(store, study.run.id) if study.design.documents else []
    with StudyTransaction.reading(store) as transaction:
        for one in people:
            if one.step and (document := OpenDocument.at(transaction, study, one.participant, one.step)):
                pending[study.condition_name(one.step.condition)] += document.accepted
    return pending


def pending_note(segments: int) -> str:
    if not segments:
        return ""
    return (
        f"Left out until their documents end: {segments:,} accepted segment{'s' * (segments > 1)}. "
        "If someone will not finish, `mtloop study stop` keeps their work."
    )
