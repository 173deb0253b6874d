"""One participant at their current step, within one transaction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import Answer, Conversation
from mtloop.harness.core.protocol import Response, Round, template_for
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW
from mtloop.harness.store.runs import Arm
from mtloop.harness.store.schema import events, first_responses, refills, steps
from mtloop.studies.design.assignment import Step
from mtloop.studies.design.design import Condition
from mtloop.studies.events.events import Accept, Event, read_events
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.events.transcript import Transcript, Turn, replay
from mtloop.studies.study import Study


@dataclass
class ParticipantSession:
    connection: sa.Connection
    study: Study
    person: Any  # a row of the table participants

    @cached_property
    def step(self) -> Step | None:
        """None after the last."""
        return self.step_at(self.person.step)

    def step_at(self, number: int) -> Step | None:
        query = sa.select(steps.c.kind, steps.c.condition, steps.c.block, steps.c.segment, steps.c.position)
        query = query.where(steps.c.participant_id == self.person.id, steps.c.number == number)
        return Step(*row) if (row := self.connection.execute(query).first()) else None

    def events(self) -> list[Event]:
        return read_events(self.connection, self.person.id, events.c.step == self.person.step)

    @property
    def condition(self) -> Condition:
        return self.study.design.conditions[self._editing[0]]

    @property
    def arm(self) -> Arm:
        return self.study.arms[self._editing[0]]

    @property
    def segment(self) -> Segment:
        return self.study.segments[self._editing[1]]

    @cached_property
    def first(self) -> Answer:
        stored = first_responses.c
        query = first_responses.select().where(stored.arm_id == self.arm.id, stored.segment == self.segment.position)
        row = self.connection.execute(query).first()
        return _answer(row) if row else Answer(Response(""))

    def transcript(self, log: list[Event]) -> Transcript:
        return replay(self.first.response.text, log, self.condition.task == "interactive")

    def conversation(self, turns: list[Turn], waits: dict[int, float]) -> Conversation:
        """The first response and `turns`, as the rounds that a simulated editor would have left."""
        name = f"{self.study.run.id}-{self.person.code}-{self.segment.position}"
        talk = Conversation(name, self.segment, self.study.pair, self.arm.uses, RAW)
        talk.record(None, Template(), self.first)
        query = refills.select().where(refills.c.participant_id == self.person.id)
        rows = self.connection.execute(query.where(refills.c.request >= turns[0].request)) if turns else ()
        answered = {row.request: row for row in rows}
        for turn in turns:
            self._record(talk, turn, answered.get(turn.request), {"waiting_ms": waits.get(turn.request)})
        return talk

    @property
    def _editing(self) -> tuple[int, int]:
        assert self.step and self.step.condition is not None and self.step.segment is not None  # noqa: PT018
        return self.step.condition, self.step.segment

    def _record(self, talk: Conversation, turn: Turn, row: Any, details: dict[str, Any]) -> None:
        template = template_for(talk.uses, turn.revision.template)
        details |= {**(row.details or {}), "queue_ms": row.queue_ms} if row else {}
        if row and turn.used and row.error is None:
            talk.record(turn.revision, template, Answer(Response(row.response, details), row.ms))
            return
        error = row.error if row else None
        details |= {"unused": row.response} if row and row.response is not None else {}
        ms = row.ms if row else None
        talk.rounds.append(Round(revision=turn.revision, template=template, error=error, ms=ms, details=details))


def _answer(row: Any) -> Answer:
    return Answer(Response(row.response or "", row.details or {}, row.error), row.ms)


def view(sitting: ParticipantSession) -> dict[str, Any]:
    design, person, step = sitting.study.design, sitting.person, sitting.step
    always = {"title": design.title, "step": person.step, "steps": person.steps, "next_event": person.next_event}
    if step is None:
        return always | {"kind": "done", "text": design.thanks}
    if step.is_editing:
        return always | _editor(sitting, step)
    if step.kind == "tutorial":
        interactive = any(condition.task == "interactive" for condition in design.conditions)
        return always | {"kind": "tutorial", "interactive": interactive}
    if step.kind in ("consent", "instructions"):
        return always | {"kind": step.kind, "text": getattr(design, step.kind)}
    questions = [question.model_dump() for question in design.asked(step.kind)]
    return always | {"kind": "questions", "when": step.kind, "questions": questions}


def _editor(sitting: ParticipantSession, step: Step) -> dict[str, Any]:
    study, number = sitting.study, sitting.person.step
    before, after = (
        study.segments[other.segment].source
        if other and other.kind == step.kind == "segment" and other.block == step.block and other.segment is not None
        else None
        for other in (sitting.step_at(number - 1), sitting.step_at(number + 1))
    )
    last = read_events(sitting.connection, sitting.person.id, events.c.step == number - 1, events.c.kind == "accept")
    return {
        "kind": step.kind,
        "task": sitting.condition.task,
        "prefix_only": sitting.arm.uses == "prefix" and sitting.condition.task == "interactive",
        "languages": [study.pair.source, study.pair.target],
        "position": step.position or -sitting.segment.position,
        "positions": sum(map(len, study.design.blocks)) if step.position else len(study.design.practice),
        "source": sitting.segment.source,
        "first": on_one_line(sitting.first.response.text),
        "first_failed": sitting.first.response.error is not None,
        "before": before and {"source": before, "text": next(one.text for one in last if isinstance(one, Accept))},
        "after": after,
        "instructions": study.design.instructions,
        "events": [event.model_dump() for event in sitting.events()],
    }
