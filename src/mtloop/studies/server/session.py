"""One participant at their current step, within one transaction: what they are shown, and what they log."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise

from mtloop.harness.core.aids import NO_AIDS, Aids
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import is_right_to_left
from mtloop.harness.core.loop import Answer, Conversation
from mtloop.harness.core.protocol import Request, Response, Round, template_for
from mtloop.harness.core.tags import placeholders
from mtloop.harness.core.template import Template
from mtloop.harness.store.runs import Arm
from mtloop.harness.store.studies import (
    Participant,
    Step,
    StoredAnswer,
    StoredEffort,
    StoredRefill,
    StudyTransaction,
    new_item,
)
from mtloop.studies.aids import aids_of, own_details, shown, use_of
from mtloop.studies.design.design import Condition
from mtloop.studies.document import OpenDocument
from mtloop.studies.events.activity import effort_of
from mtloop.studies.events.events import (
    MAX_CHARACTERS,
    Accept,
    Ending,
    Event,
    Leave,
    RefusalError,
    Submit,
    characters_written,
    from_stored,
    out_of_step,
    to_stored,
)
from mtloop.studies.events.suggestions import times_of, uptake_of
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.events.transcript import Transcript, Turn, replay, transcripts
from mtloop.studies.study import Study

MAX_STEP_BYTES = 20_000_000


@dataclass
class ParticipantSession:
    transaction: StudyTransaction
    study: Study
    person: Participant

    @cached_property
    def step(self) -> Step | None:
        """None after the last."""
        return self.transaction.step(self.person, self.person.step)

    @property
    def condition(self) -> Condition:
        return self.study.design.conditions[self.condition_number]

    @property
    def arm(self) -> Arm:
        return self.study.arms[self.condition_number]

    @cached_property
    def document(self) -> OpenDocument | None:
        return OpenDocument.at(self.transaction, self.study, self.person, self.step)

    @property
    def job(self) -> str | None:
        """The name under which the condition learns from this person. None in practice, and if it does not learn."""
        learns = self.step and self.step.kind == "segment" and self.condition.learn
        return f"study-{self.study.run.id}-{self.person.code}-{self.condition_number + 1}" if learns else None

    @cached_property
    def own_first(self) -> StoredRefill | None:
        return self.transaction.own_first_response(self.person, self.person.step) if self.job else None

    @cached_property
    def aids(self) -> Aids:
        return replace(aids_of(self._stored_first), job=self.job) if self.condition.has_aids else NO_AIDS

    def first_request(self) -> Request:
        return replace(self.conversation([], {}).request(None), history=())

    def at(self, step: int) -> "ParticipantSession":
        """As if the person were there."""
        return replace(self, person=replace(self.person, step=step))

    def events(self) -> list[Event]:
        """Of the current step."""
        return from_stored(self.transaction.events_of_step(self.person, self.person.step))

    def transcript(self, log: list[Event]) -> Transcript:
        return replay(self._first.response.text, log, self.condition.task == "interactive", self.study.run.words)

    def conversation(self, turns: list[Turn], waits: dict[int, float]) -> Conversation:
        """The first response and `turns`, as the rounds that a simulated editor would have left."""
        name = f"{self.study.run.id}-{self.person.code}-{self._segment.position}"
        talk = Conversation(name, self._segment, self.study.pair, self.arm.uses, self.study.run.words, aids=self.aids)
        talk.record(None, Template(), self._first)
        refills = self.transaction.refills_from(self.person, turns[0].request) if turns else {}
        for turn in turns:
            _record(talk, turn, refills.get(turn.request), waits.get(turn.request))
        return talk

    def view(self) -> Json:
        """All that a browser is ever told about its step. No system, condition or reference is named here."""
        design, person, step = self.study.design, self.person, self.step
        always = {"title": design.title, "step": person.step, "steps": person.steps, "next_event": person.next_event}
        if step is None:
            return always | {"kind": "done", "text": design.thanks}
        if step.is_editing:
            return always | self._editor_view(step)
        if step.kind == "tutorial":
            interactive = any(condition.task == "interactive" for condition in design.conditions)
            completes = any(condition.task == "complete" for condition in design.conditions)
            return always | {"kind": "tutorial", "interactive": interactive, "completes": completes}
        if step.kind in ("consent", "instructions"):
            return always | {"kind": step.kind, "text": getattr(design, step.kind)}
        questions = [question.model_dump() for question in design.asked(step.kind)]
        return always | {"kind": "questions", "when": step.kind, "questions": questions}

    def log(self, new: Sequence[Event]) -> None:
        """Stores events of the current step, the last of which may end it. The session is out of date afterwards."""
        person, step, last = self.person, self.step, new[-1]
        if step is None:
            raise out_of_step()
        size = person.step_bytes + _size(new)
        if size > MAX_STEP_BYTES:
            raise RefusalError(413, f"The log of one step is over {MAX_STEP_BYTES:,} bytes.")
        if any(isinstance(event, Ending) for event in new[:-1]):
            raise out_of_step()
        if not step.is_editing and any(event.kind != "submit" for event in new):
            raise RefusalError(422, "Only segments are logged.")
        if any(map(characters_written, new)) and self._makes_text_too_long(new, size):
            raise RefusalError(413, f"The text is over {MAX_CHARACTERS:,} characters.")
        following = self._step_after(last)
        self.transaction.add_events(person, to_stored(new))
        if isinstance(last, Ending):
            self._end_step(step, last, following)
            size = _size(self.at(following).events()) if self.document else 0
        self.transaction.move_on(person, step=following, next_event=last.number + 1, step_bytes=size)

    def stop(self) -> None:
        """Ends the study for someone who will not go on. What they have accepted counts."""
        if self.document:
            self._store_document(self.document)
        self.transaction.move_on(self.person, step=self.person.steps, next_event=self.person.next_event, step_bytes=0)

    def _step_after(self, event: Event) -> int:
        if isinstance(event, Accept | Leave) and self.document:
            return self.document.step_after(event)
        if isinstance(event, Accept | Leave) and event.to is not None:
            raise RefusalError(422, "There is no way back in this part of the study.")
        return self.person.step + isinstance(event, Ending)

    @property
    def condition_number(self) -> int:
        assert self.step and self.step.condition is not None  # noqa: PT018
        return self.step.condition

    @property
    def _segment(self) -> Segment:
        assert self.step and self.step.segment is not None  # noqa: PT018
        return self.study.segments[self.step.segment]

    @cached_property
    def _stored_first(self) -> StoredAnswer | None:
        return self.own_first or self.transaction.first_response(self.arm.id, self._segment.position)

    @property
    def _shows_aids(self) -> bool:
        return self.condition.has_aids and self.condition.show_aids

    @cached_property
    def _first(self) -> Answer:
        """The first response, which is empty under the tasks scratch and complete."""
        if (stored := self._stored_first) is None:
            return Answer(Response(""))
        return Answer(Response(stored.response or "", own_details(stored), stored.error), stored.ms)

    def _makes_text_too_long(self, new: Sequence[Event], step_bytes: int) -> bool:
        """Every participant asks this every second, so the log is played only if two cheaper bounds do not tell."""
        first, person = self._first.response.text, self.person
        if len(first) + step_bytes <= MAX_CHARACTERS:
            return False
        if max(map(characters_written, new)) > MAX_CHARACTERS:
            return True
        changes = (self.transaction.events_of_step(person, person.step, kind) for kind in ("edit", "fill"))
        if len(first) + sum(map(characters_written, chain(*map(from_stored, changes), new))) <= MAX_CHARACTERS:
            return False
        log = self.events()
        states = transcripts(first, [*log, *new], self.condition.task == "interactive", self.study.run.words)
        lengths = (len(state.cells) for state in islice(states, len(log), None))
        # A text that is too long already, as an earlier version could store one, may still be shortened.
        return any(after > max(before, MAX_CHARACTERS) for before, after in pairwise(lengths))

    def _editor_view(self, step: Step) -> Json:
        study, number = self.study, self.person.step
        before, after = self._source_beside(step, number - 1), self._source_beside(step, number + 1)
        languages = [study.pair.source_tag, study.pair.target_tag]
        return {
            "kind": step.kind,
            "task": self.condition.task,
            "prefix_only": self.arm.uses == "prefix" and self.condition.task == "interactive",
            "languages": languages,
            "directions": ["rtl" if is_right_to_left(tag) else "ltr" for tag in languages],
            "position": step.position or -self._segment.position,
            "positions": sum(map(len, study.design.blocks)) if step.position else len(study.design.practice),
            "source": self._segment.source,
            "first": on_one_line(self._first.response.text),
            "first_failed": self._first.response.error is not None,
            "before": before and {"source": before, "text": self._accepted_text(number - 1)},
            "after": after,
            "document": self.document and self.document.view(),
            "tags": placeholders(self._segment.source) if study.design.keeps_tags else None,
            "aids": shown(self.aids) if self._shows_aids else None,
            "instructions": study.design.instructions,
            "events": [event.model_dump() for event in self.events()],
        }

    def _source_beside(self, step: Step, number: int) -> str | None:
        """The source of the step `number`, if both steps are segments of one block that is not shown whole."""
        other = None if self.document else self.transaction.step(self.person, number)
        if other and other.kind == step.kind == "segment" and other.block == step.block and other.segment is not None:
            return self.study.segments[other.segment].source
        return None

    def _accepted_text(self, step: int) -> str:
        accepts = from_stored(self.transaction.events_of_step(self.person, step, "accept"))
        return next(event.text for event in accepts if isinstance(event, Accept))

    def _end_step(self, step: Step, event: Ending, following: int) -> None:
        if step.is_editing == isinstance(event, Submit):
            raise RefusalError(422, f"This step does not end with {event.kind}.")
        if not isinstance(event, Submit):
            self._end_segment(event, following)
            return
        questions = {question.id: question for question in self.study.design.asked(step.kind)}
        if event.answers.keys() - questions.keys() or not all(
            question.accepts(event.answers.get(name)) for name, question in questions.items()
        ):
            raise RefusalError(422, "The answers do not fit the questions.")

    def _end_segment(self, event: Accept | Leave, following: int) -> None:
        """Checks the text against the log. Only the page checks its tags: a refusal here would cost the work."""
        log = self.events()
        transcript, effort = self.transcript(log), effort_of(log)
        closing = transcript.revision
        if transcript.text != event.text:
            raise RefusalError(422, "The log does not give the accepted text.")
        if isinstance(event, Accept) and (closing.template.blanks or not closing.text or not effort.ms):
            raise RefusalError(422, "The text is not finished.")
        if not self.document:
            self._store_dialogue(log, transcript)
        elif following not in self.document.steps:  # a stored dialogue never changes, and until now these could
            self._store_document(self.document)

    def _store_document(self, document: OpenDocument) -> None:
        """Each segment as it stood when it was last accepted, if it was."""
        for session in map(self.at, document.steps):
            log = session.events()
            if ends := [place + 1 for place, event in enumerate(log) if isinstance(event, Accept)]:
                session._store_dialogue(log := log[: ends[-1]], session.transcript(log))

    def _store_dialogue(self, log: list[Event], transcript: Transcript) -> None:
        step, effort, closing = self.step, effort_of(log), transcript.revision
        assert step
        if step.position is None or step.block is None:  # practice, which leaves no dialogue
            return
        dialogue = self.conversation(transcript.turns, effort.waits).close(self.person.code, closing)
        numbers = asdict(effort) | {"queue_ms": sum(past.details.get("queue_ms", 0) for past in dialogue.rounds[1:])}
        del numbers["waits"]
        if self.condition.task == "complete":
            numbers |= asdict(uptake_of(log, transcript.words))
            first, *takes = dialogue.rounds
            dialogue = replace(dialogue, rounds=(replace(first, details={**first.details, **times_of(log)}), *takes))
        if self._shows_aids:
            numbers |= use_of(self.aids, log)
        if self.own_first and self.condition.system:
            numbers["first_wait_ms"] = self.own_first.queue_ms + (self.own_first.ms or 0)
        if step.block in self.study.design.documents:
            numbers["returns"] = sum(isinstance(event, Accept) for event in log) - 1
        stored = StoredEffort(item=new_item(), position=step.position, block=step.block, numbers=numbers)
        self.transaction.add_dialogue(self.arm.id, dialogue, stored)


def _size(events: Sequence[Event]) -> int:
    return sum(len(event.model_dump_json()) for event in events)


def _record(talk: Conversation, turn: Turn, refill: StoredRefill | None, waiting_ms: float | None) -> None:
    """A refill that failed, never came or was not used is a round with no text. A breach counts all the same."""
    template = template_for(talk.uses, turn.revision.template)
    if turn.after_take is not None:  # nobody waited for it, and it cannot break its template
        talk.rounds.append(Round(revision=turn.revision, template=template, text=turn.after_take))
        return
    details: Json = {"waiting_ms": waiting_ms}
    if refill is None:
        talk.rounds.append(Round(revision=turn.revision, template=template, details=details))
        return
    details |= {**(refill.details or {}), "queue_ms": refill.queue_ms}
    matched = None
    if refill.response is not None:
        if turn.used:
            talk.record(turn.revision, template, Answer(Response(refill.response, details), refill.ms))
            return
        details["unused"] = refill.response
        matched = template.matches(refill.response, talk.words) if template else None
    talk.rounds.append(
        Round(
            revision=turn.revision,
            template=template,
            error=refill.error,
            ms=refill.ms,
            matched=matched,
            details=details,
        )
    )
