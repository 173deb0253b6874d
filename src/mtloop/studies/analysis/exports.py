"""A study's data as rows. People appear by code only, and with no time of day."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.data.dataset import Translation
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import editing_events, efforts_of
from mtloop.studies.analysis.work import person_order, works_of
from mtloop.studies.study import Study

_EVENT_FIELDS = ("key", "modifiers", "start", "end", "at", "remove", "text", "how", "to", "request", "splices", "used")
_SUGGESTION_FIELDS = ("texts", "rank", "why", "waited_ms", "system_ms", "shown_ms")


def by_segment(comparison: Comparison) -> list[Json]:
    cost, attached, ter = comparison.settings.cost, comparison.attached, comparison.scores["ter"]
    rows, works = [], works_of(comparison)
    names = dict.fromkeys(name for work in works for effort in work.efforts for name in effort.numbers)
    logged = [name for name in names if name not in ("words", "has_texts")]
    for work in works:
        costs, edits, failed = work.totals(work.costs[:, 0]), work.first_edits(), work.has_failed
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
                    f"cost_{cost}": None if np.isnan(costs[index]) else float(costs[index]),
                    "rounds": len(dialogue.rounds) - 1,
                    "failed": bool(failed[index]),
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
    completes = any(condition.task == "complete" for condition in study.design.conditions)
    has_aids = any(condition.has_aids for condition in study.design.conditions)
    fields = _EVENT_FIELDS + _SUGGESTION_FIELDS * completes + ("entry",) * has_aids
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
            **{name: event.data.get(name) for name in fields},
        }


def for_rating(store: Store, run: Run) -> list[Json]:
    """Items are drawn at random, so their order says nothing of who made a text, or how, or when."""
    rows: list[Json] = []
    for arm in store.arms(run.id):
        dialogues, efforts = store.dialogues(arm.id), efforts_of(store, arm.id)
        rows += [
            {
                "item": efforts[identity].item,
                "source": one.segment.source,
                "translation": one.closing.text,
                "score": None,
            }
            for identity, one in dialogues.items()
            if _has_texts(one)
        ]
    return sorted(rows, key=lambda row: row["item"])


def translations(store: Store, run: Run) -> list[Translation]:
    """Each person's accepted texts, in the order of the source. An import may lack some, or have two of a segment."""
    done = [
        (arm.system, one) for arm in store.arms(run.id) for one in store.dialogues(arm.id).values() if _has_texts(one)
    ]
    found, seen = [], Counter[str]()
    for condition, dialogue in sorted(done, key=lambda one: (person_order(one[1].editor), one[1].segment.position)):
        person, segment = re.sub(r"[^\w.]", "_", dialogue.editor), dialogue.segment.position + 1  # ids have no spaces
        properties = {"participant": dialogue.editor, "condition": condition, "segment": str(segment)}
        seen[name := f"{person}-{segment}"] += 1
        name += f"-{seen[name]}" * (seen[name] > 1)
        found.append(Translation(person, name, dialogue.segment.source, dialogue.closing.text, properties))
    return found


def _has_texts(dialogue: Dialogue) -> bool:
    return bool(dialogue.segment.source and dialogue.closing.text)
