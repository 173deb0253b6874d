"""What a condition learns from one participant. All of it follows from the stored log, so a restart loses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from mtloop.harness.core.aids import Aids
from mtloop.harness.core.protocol import Request, Unit
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.studies.events.events import Accept, from_stored
from mtloop.studies.server.session import ParticipantSession
from mtloop.studies.server.system_process import Lesson


@dataclass(frozen=True)
class Opening:
    """A segment that a person has reached under a condition that learns, and whose first response is yet to be made."""

    step: int
    aids: Aids
    arm: int | None  # whose system is asked
    request: Request

    @classmethod
    def due_in(cls, session: ParticipantSession) -> Self | None:
        """A log is played from its first response, so that cannot change once there are events."""
        if session.job is None or session.own_first or session.events():
            return None
        latest = {accept.step: accept.text for accept in _accepts(session)}
        memory = TranslationMemory(Unit(match.source, match.target) for match in reversed(session.aids.matches))
        steps = session.transaction.segments_under(session.person, session.condition_number)
        for step, text in latest.items():
            memory.add(Unit(session.study.segments[steps[step]].source, text))
        request, condition = session.first_request(), session.condition
        aids = replace(session.aids, matches=memory.lookup(request.source))
        # With no source a system is not asked, but it still learns before the person begins.
        request = replace(request, matches=aids.matches, source=request.source * condition.has_first_response)
        return cls(session.person.step, aids, session.arm.id if condition.system else None, request)


def lessons_of(session: ParticipantSession, known: Sequence[Lesson]) -> list[Lesson]:
    """In the order of acceptance. The log only grows, so those that are `known` stay the first."""
    new = _accepts(session)[len(known) :]
    return [*known, *((session.at(accept.step).first_request(), accept.text) for accept in new)]


def _accepts(session: ParticipantSession) -> list[Accept]:
    """Under the session's condition. A segment of a document comes again if the person changed it later."""
    transaction, person = session.transaction, session.person
    steps = transaction.segments_under(person, session.condition_number)
    accepts, texts = [], dict[int, str]()
    for event in from_stored(transaction.events_of_steps(person, range(min(steps), max(steps) + 1), ["accept"])):
        if isinstance(event, Accept) and event.step in steps and texts.get(event.step) != event.text:
            accepts.append(event)
            texts[event.step] = event.text
    return accepts
