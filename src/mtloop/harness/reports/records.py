"""Every dialogue or round as a row, for export."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mtloop.harness.core.dialogue import Dialogue, is_unlogged
from mtloop.harness.core.protocol import Round
from mtloop.harness.measures.scores import ter_counts
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.store.cache import measured

Row = dict[str, Any]
_AT_ONCE = 500


def dialogue_rows(comparison: Comparison) -> Iterator[Row]:
    attached = comparison.attached()
    for entry, identity, dialogue, numbers in _measured_dialogues(comparison):
        segment, times = dialogue.segment, [past.ms for past in dialogue.rounds if past.ms is not None]
        unlogged = is_unlogged(dialogue.rounds[-1])
        yield _names(entry, dialogue) | {
            "cost": float(numbers[:, 0].sum()),
            "rounds": sum(past.revision is not None for past in dialogue.rounds),
            "ms": sum(times) if times else None,
            "failed": any(past.error is not None for past in dialogue.rounds),
            **_ter(None if unlogged else numbers[-2]),
            **{f"score_{name}": values.get(identity) for name, values in attached.items()},
            "source": segment.source,
            "draft": segment.draft,
            "reference": segment.reference,
            "response": None if unlogged else [*dialogue.scored_texts()][-1],
            "final": dialogue.closing.text,
            "document": segment.document,
            "other_references": list(segment.other_references) or None,
        }


def round_rows(comparison: Comparison) -> Iterator[Row]:
    for entry, _, dialogue, numbers in _measured_dialogues(comparison):
        for number, past in enumerate([*dialogue.rounds, Round(revision=dialogue.closing)]):
            closing = number == len(dialogue.rounds)
            yield _names(entry, dialogue) | {
                "round": number,
                "closing": closing,
                "cost": float(numbers[number, 0]),
                "ms": past.ms,
                "matched": past.matched,
                **_ter(None if closing or is_unlogged(past) else numbers[number]),
                "revision": past.revision and past.revision.to_wire(),
                "template": past.template.to_wire() or None,
                "response": past.text,
                "error": past.error,
            }


def _measured_dialogues(comparison: Comparison) -> Iterator[tuple[Entry, int, Dialogue, Floats]]:
    """With each round's cost, and TER's edits and words."""
    store = comparison.store
    for entry in comparison.entries:
        costs, edits = (measured(store, entry.arm.id, one) for one in (comparison.cost, comparison.scores["ter"]))
        numbers = np.column_stack([costs[:, 0], edits[: len(costs)]])
        after = start = 0
        # Dialogues that end meanwhile are left out.
        while start < len(numbers) and (dialogues := store.dialogues(entry.arm.id, after, _AT_ONCE)):
            for identity, dialogue in dialogues.items():
                if (end := start + len(dialogue.rounds) + 1) <= len(numbers):
                    yield entry, identity, dialogue, numbers[start:end]
                after, start = identity, end


def _names(entry: Entry, dialogue: Dialogue) -> Row:
    return entry.identity | {"segment": dialogue.segment.position + 1, "editor": dialogue.editor}


def _ter(numbers: Floats | None) -> Row:
    if numbers is None:
        return {"ter_edits": None, "ter_words": None}
    return ter_counts(*numbers[1:3])
