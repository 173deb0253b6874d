"""What the routes do, each in one transaction. A token opens one participant's rows, and nothing else names any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import Request
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import StoredRefill, StudyTransaction
from mtloop.studies.aids import with_aids
from mtloop.studies.design.participants import hashed
from mtloop.studies.events.events import Event, RefusalError, from_stored, no_such_link, out_of_step
from mtloop.studies.events.text_field import text_of, word_rests
from mtloop.studies.server.learning import Opening, lessons_of
from mtloop.studies.server.session import ParticipantSession
from mtloop.studies.server.suggestions import SuggestionJob
from mtloop.studies.server.system_process import Lesson
from mtloop.studies.study import Study


@dataclass(frozen=True)
class RefillJob:
    arm: int
    request: Request
    sent: str  # the field's text, with holes for blanks
    rests: set[int]  # where in it a word goes on after a blank
    answer: StoredRefill | None  # if it was asked before


class StudyService:
    def __init__(self, store: Store, studies: Sequence[Study]) -> None:
        self._store = store
        self._studies = {study.run.id: study for study in studies}
        self.lessons: dict[str, Sequence[Lesson]] = {}  # by job: what its system must know before it answers

    def check(self, token: str) -> None:
        with StudyTransaction.reading(self._store) as transaction:
            self._session(transaction, token)

    def state(self, token: str) -> Json | Opening:
        """What the page is to show, or else what must be made first."""
        with StudyTransaction.reading(self._store) as transaction:
            session = self._session(transaction, token)
            self._note_lessons(session)
            return Opening.due_in(session) or session.view()

    def keep_opening(self, token: str, opening: Opening, answer: StoredRefill) -> None:
        with StudyTransaction.writing(self._store) as transaction:
            session = self._session(transaction, token).at(opening.step)
            if not (session.own_first or session.events()):
                transaction.add_own_first_response(session.person, opening.step, with_aids(answer, opening.aids))

    def receive(self, token: str, batch: Sequence[Event]) -> int:
        """Stores the events that are new, and returns the number of the one that must come next."""
        with StudyTransaction.writing(self._store) as transaction:
            return self._receive(transaction, token, batch).person.next_event

    def prepare_refill(self, token: str, batch: Sequence[Event], number: int) -> RefillJob:
        """The request that event `number` makes. Its template comes from the log, so the two cannot disagree."""
        with StudyTransaction.writing(self._store) as transaction:
            session = self._receive(transaction, token, batch)
            log = [event for event in session.events() if event.number <= number]
            if not log or (log[-1].number, log[-1].kind) != (number, "refill"):
                raise RefusalError(422, "No refill was asked for at that event.")
            if not (session.step and session.step.is_editing and session.condition.task == "interactive"):
                raise RefusalError(422, "There are no refills in this part of the study.")
            transcript = session.transcript(log)
            *earlier, turn = transcript.turns
            if not turn.revision.template.blanks:
                raise RefusalError(422, "A refill needs a blank.")
            request = session.conversation(earlier, {}).request(turn.revision)
            answer = transaction.refill(session.person, number)
            self._note_lessons(session)
            return RefillJob(session.arm.id, request, text_of(transcript.cells), word_rests(transcript.cells), answer)

    def keep_refill(self, token: str, number: int, answer: StoredRefill) -> StoredRefill:
        """Returns the answer that stands: the first that was stored, as the store gives it back."""
        with StudyTransaction.writing(self._store) as transaction:
            person = self._session(transaction, token).person
            if transaction.refill(person, number) is None:
                transaction.add_refill(person, number, answer)
            return transaction.refill(person, number) or answer

    def prepare_suggestions(self, token: str) -> SuggestionJob:
        with StudyTransaction.reading(self._store) as transaction:
            self._note_lessons(session := self._session(transaction, token))
            return SuggestionJob.of(session)

    def _note_lessons(self, session: ParticipantSession) -> None:
        if session.job and session.condition.system:
            self.lessons[session.job] = lessons_of(session, self.lessons.get(session.job, ()))

    def _session(self, transaction: StudyTransaction, token: str) -> ParticipantSession:
        person = transaction.participant_with_token(hashed(token))
        if person is None or person.run_id not in self._studies:
            raise no_such_link()
        return ParticipantSession(transaction, self._studies[person.run_id], person)

    def _receive(self, transaction: StudyTransaction, token: str, batch: Sequence[Event]) -> ParticipantSession:
        session = self._session(transaction, token)
        for step, group in groupby(_new_events(session, batch), key=lambda event: event.step):
            if step != session.person.step:
                raise out_of_step()
            session.log(list(group))
            session = self._session(transaction, token)
        return session


def _new_events(session: ParticipantSession, batch: Sequence[Event]) -> Sequence[Event]:
    """An event that comes again must be the one that is stored. If not, two windows are writing one log."""
    person = session.person
    if any(later.number != earlier.number + 1 for earlier, later in pairwise(batch)):
        raise RefusalError(422, "Events must be numbered one after another.")
    if batch and batch[0].number > person.next_event:
        raise out_of_step()
    again = [event for event in batch if event.number < person.next_event]
    if again and from_stored(session.transaction.events_between(person, again[0].number, again[-1].number)) != again:
        raise out_of_step()
    return batch[len(again) :]
