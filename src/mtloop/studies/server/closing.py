"""Checks the event that ends a step, and stores a finished segment as a dialogue."""

import secrets
from dataclasses import asdict

from mtloop.harness.store.runs import insert_dialogue
from mtloop.harness.store.schema import efforts
from mtloop.studies.events.effort import effort_of
from mtloop.studies.events.events import Accept, Submit
from mtloop.studies.refusal import RefusalError
from mtloop.studies.server.sitting import Sitting

_ITEM_LETTERS = "bcdfghjklmnpqrstvwxz"  # so that no spreadsheet takes an item for a number or a date


def close_step(sitting: Sitting, event: Accept | Submit) -> None:
    step = sitting.step
    if step is None or step.is_editing != isinstance(event, Accept):
        raise RefusalError(422, f"This step does not end with {event.kind}.")
    if isinstance(event, Accept):
        _close_segment(sitting, event)
        return
    questions = {question.id: question for question in sitting.study.design.asked(step.kind)}
    if event.answers.keys() - questions.keys() or not all(
        question.accepts(event.answers.get(name)) for name, question in questions.items()
    ):
        raise RefusalError(422, "The answers do not fit the questions.")


def _close_segment(sitting: Sitting, event: Accept) -> None:
    log = sitting.events()
    transcript, effort = sitting.transcript(log), effort_of(log)
    closing = transcript.revision
    if transcript.text != event.text:
        raise RefusalError(422, "The log does not give the accepted text.")
    if closing.template.blanks or not closing.text or not effort.ms:
        raise RefusalError(422, "The text is not finished.")
    if sitting.step is None or sitting.step.kind == "practice":
        return
    dialogue = sitting.conversation(transcript.turns, effort.waits).close(sitting.person.code, closing)
    numbers = asdict(effort) | {"queue_ms": sum(past.details.get("queue_ms", 0) for past in dialogue.rounds[1:])}
    del numbers["waits"]
    row = {
        "dialogue_id": insert_dialogue(sitting.connection, sitting.arm.id, dialogue),
        "item": "".join(secrets.choice(_ITEM_LETTERS) for _ in range(12)),
        "position": sitting.step.position,
        "block": sitting.step.block,
        "numbers": numbers,
    }
    sitting.connection.execute(efforts.insert(), row)
