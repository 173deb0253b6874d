"""A study's data as rows. People appear by code only, and with no time of day."""

from collections.abc import Iterator

import numpy as np

from mtloop.harness.core.fields import Json
from mtloop.harness.data.dataset import Translation
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import editing_events, efforts_of
from mtloop.studies.analysis.work import person_order, works_of
from mtloop.studies.study import Study

_EVENT_FIELDS = ("key", "modifiers", "start", "end", "at", "remove", "text", "how", "to", "request", "splices", "used")


def by_segment(comparison: Comparison) -> list[Json]:
    cost, attached, ter = comparison.settings.cost, comparison.attached, comparison.scores["ter"]
    rows, works = [], works_of(comparison)
    names = dict.fromkeys(name for work in works for effort in work.efforts for name in effort.numbers)
    logged = [name for name in names if name not in ("words", "has_texts")]
    for work in works:
        costs, edits = work.totals(work.costs[:, 0]), work.first_edits()
        for index, (dialogue, effort) in enumerate(zip(work.dialogues, work.efforts, strict=True)):
            scores = {f"score_{name}": values.get(work.identities[index]) for name, values in attached.items()}
            rows.append(
                {
                    "participant": dialogue.editor,
                    "condition": work.name,
                    "block": effort.block + 1,
                    "segment": dialogue.segment.position + 1,
                    "position": effort.position,
                    "item": effort.item,
                    "words": int(work.words[index]),
                    **{name: _rounded(effort.numbers.get(name)) for name in logged},
                    "seconds": effort.numbers["ms"] / 1000,
                    f"cost_{cost}": float(costs[index]) if work.has_texts[index] else None,
                    "rounds": len(dialogue.rounds) - 1,
                    "failed": any(past.error is not None for past in dialogue.rounds),
                    "hter": None if np.isnan(edits[index, 0]) else ter.total(edits[index].tolist()),
                    **scores,
                    "source": dialogue.segment.source or None,
                    "reference": dialogue.segment.reference or None,
                    "first_response": dialogue.rounds[0].text,
                    "translation": dialogue.closing.text or None,
                    "document": dialogue.segment.document,
                }
            )
    return sorted(rows, key=lambda row: (person_order(row["participant"]), row["position"]))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 1)


def by_event(store: Store, study: Study) -> Iterator[Json]:
    """Of segments, practice included. Each row has every field, so that all fit one header."""
    for logged in editing_events(store, study.run.id):
        step, event = logged.step, logged.event
        assert step.segment is not None
        yield {
            "participant": logged.code,
            "condition": study.condition_name(step.condition),
            "practice": step.segment < 0,
            "segment": step.segment + 1 if step.segment >= 0 else step.segment,
            "position": step.position,
            "number": event.number,
            "ms": event.ms,
            "kind": event.kind,
            **{name: event.data.get(name) for name in _EVENT_FIELDS},
        }


def for_rating(store: Store, study: Study) -> list[Json]:
    """Items are drawn at random, so their order says nothing of who made a text, or how, or when."""
    rows: list[Json] = []
    for arm in study.arms:
        dialogues, efforts = store.dialogues(arm.id), efforts_of(store, arm.id)
        rows += [
            {
                "item": efforts[identity].item,
                "source": one.segment.source,
                "translation": one.closing.text,
                "score": None,
            }
            for identity, one in dialogues.items()
        ]
    return sorted(rows, key=lambda row: row["item"])


def translations(store: Store, study: Study) -> list[Translation]:
    """Each person's accepted texts, in the order of the source."""
    found = {}
    for condition, arm in zip(study.design.conditions, study.arms, strict=True):
        for dialogue in store.dialogues(arm.id).values():
            person, segment = dialogue.editor, dialogue.segment.position + 1
            properties = {"participant": person, "condition": condition.name, "segment": str(segment)}
            found[int(person[1:]), segment] = Translation(
                person, f"{person}-{segment}", dialogue.segment.source, dialogue.closing.text, properties
            )
    return [found[place] for place in sorted(found)]
