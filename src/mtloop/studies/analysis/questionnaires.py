"""Answers to a study's questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import questionnaire_events
from mtloop.studies.design.design import Question
from mtloop.studies.study import Study


@dataclass(frozen=True)
class _Answer:
    """Its fields are the columns of `study export --by answer`."""

    participant: str
    when: str
    condition: str | None
    block: int | None  # from 1
    question: str
    answer: Any  # a point on the scale, a choice or a text; None if the question was left open


def answers(store: Store, study: Study) -> Iterator[Json]:
    """One for each question that each person has been asked."""
    return map(asdict, _answers(store, study))


def summaries(store: Store, study: Study) -> list[Json]:
    """One for each question and, if it follows blocks, each condition."""
    given = defaultdict(list)
    for one in _answers(store, study):
        if one.answer is not None:
            given[one.question, one.condition].append(one)
    return [
        {"question": question.id, "when": question.when, "condition": condition}
        | _summary(question, given[question.id, condition])
        | {"asked": as_asked(question)}
        for question in study.design.questions
        for condition in (study.design.systems if question.when == "block" else [None])
    ]


def as_asked(question: Question) -> str:
    """With the words at the ends of its scale, without which a mean says nothing."""
    ends = [f"{point}: {words}" for point, words in ((1, question.low), (question.points, question.high)) if words]
    return f"{question.text} ({', '.join(ends)})" if ends and question.type == "scale" else question.text


def _answers(store: Store, study: Study) -> Iterator[_Answer]:
    for submitted in questionnaire_events(store, study.run.id):
        step, given = submitted.step, submitted.event.data["answers"]
        condition, block = study.condition_name(step.condition), None if step.block is None else step.block + 1
        for question in study.design.asked(step.kind):
            yield _Answer(submitted.code, step.kind, condition, block, question.id, given.get(question.id))


def _summary(question: Question, given: list[_Answer]) -> Json:
    options = {"scale": range(1, question.points + 1), "choice": question.choices, "text": ()}[question.type]
    by_person = defaultdict(list)
    for one in given:
        by_person[one.participant].append(one.answer)
    return {
        "answers": len(given),
        "mean": fmean(map(fmean, by_person.values())) if given and question.type == "scale" else None,
        "counts": {str(option): sum(one.answer == option for one in given) for option in options},
    }
