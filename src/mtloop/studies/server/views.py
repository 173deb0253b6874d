"""All that a browser is ever told about its step. No system, condition or reference is named here."""

from typing import Any

from mtloop.harness.store.schema import events
from mtloop.studies.design.itinerary import Step
from mtloop.studies.events.cells import on_one_line
from mtloop.studies.events.events import Accept
from mtloop.studies.events.stored import read_events
from mtloop.studies.server.sitting import Sitting


def view(sitting: Sitting) -> dict[str, Any]:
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


def _editor(sitting: Sitting, step: Step) -> dict[str, Any]:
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
