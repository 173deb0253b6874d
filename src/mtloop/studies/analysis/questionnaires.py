"""Answers to a study's questions."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import sqlalchemy as sa

from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import events, participants, steps
from mtloop.studies.design.design import Question
from mtloop.studies.study import Study


def answers(store: Store, study: Study) -> Iterator[dict[str, Any]]:
    its_end = sa.and_(events.c.participant_id == participants.c.id, events.c.step == steps.c.number)
    query = (
        sa.select(participants.c.code, steps.c.kind, steps.c.condition, steps.c.block, events.c.data)
        .select_from(participants.join(steps).join(events, its_end))
        .where(participants.c.run_id == study.run.id, steps.c.kind.in_(("before", "block", "end")))
        .order_by(participants.c.id, steps.c.number)
    )
    with store.database.reading() as connection:
        rows = connection.execute(query).all()
    for row in rows:
        for question in study.design.asked(row.kind):
            yield {
                "participant": row.code,
                "when": row.kind,
                "condition": None if row.condition is None else study.design.conditions[row.condition].name,
                "block": None if row.block is None else row.block + 1,
                "question": question.id,
                "answer": row.data["answers"].get(question.id),
            }


def summaries(store: Store, study: Study) -> list[dict[str, Any]]:
    """One for each question and, if it follows blocks, each condition."""
    given = defaultdict(list)
    for row in answers(store, study):
        if row["answer"] is not None:
            given[row["question"], row["condition"]].append((row["participant"], row["answer"]))
    return [
        {"question": question.id, "when": question.when, "condition": condition}
        | _summary(question, given[question.id, condition])
        for question in study.design.questions
        for condition in (study.design.systems if question.when == "block" else [None])
    ]


def _summary(question: Question, given: list[tuple[str, Any]]) -> dict[str, Any]:
    options = {"scale": range(1, question.points + 1), "choice": question.choices, "text": ()}[question.type]
    by_person = defaultdict(list)
    for person, answer in given:
        by_person[person].append(answer)
    return {
        "answers": len(given),
        "mean": fmean(map(fmean, by_person.values())) if given and question.type == "scale" else None,
        "counts": {str(option): sum(answer == option for _, answer in given) for option in options},
    }
