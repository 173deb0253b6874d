"""A run for other tools: a record for each dialogue or round, or its texts line by line."""

from collections.abc import Callable, Container, Iterator, Sequence

import numpy as np

from mtloop.harness.core.dialogue import Dialogue, is_unlogged
from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import Round
from mtloop.harness.measures.scores import ter_counts
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.rounds import last_response_measure


def by_dialogue(comparison: Comparison) -> Iterator[Json]:
    for entry, identity, dialogue, numbers in _measured_dialogues(comparison, every_round=False):
        segment, times = dialogue.segment, [past.ms for past in dialogue.rounds if past.ms is not None]
        unlogged = is_unlogged(dialogue.rounds[-1])
        yield _names(entry, dialogue) | {
            "cost": float(numbers[:, 0].sum()),
            "rounds": sum(past.revision is not None for past in dialogue.rounds),
            "ms": sum(times) if times else None,
            "failed": any(past.error is not None for past in dialogue.rounds),
            **_ter(None if unlogged else numbers[-2]),
            **{f"score_{name}": values.get(identity) for name, values in comparison.attached.items()},
            "source": segment.source,
            "draft": segment.draft,
            "reference": segment.reference,
            "response": None if unlogged else [*dialogue.scored_texts()][-1],
            "final": dialogue.closing.text,
            "document": segment.document,
            "other_references": list(segment.other_references) or None,
        }


def by_round(comparison: Comparison) -> Iterator[Json]:
    for entry, _, dialogue, numbers in _measured_dialogues(comparison, every_round=True):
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


def aligned_texts(
    comparison: Comparison, scored: Callable[[Dialogue], str | None], positions: Container[int] | None = None
) -> Iterator[tuple[str, Sequence[str | None]]]:
    """The data's texts, and each arm's scored responses. By default of all segments."""
    store = comparison.store
    segments = [one for one in store.segments(comparison.run.id) if positions is None or one.position in positions]
    for role in ("source", "reference", "draft"):
        if any(lines := [getattr(segment, role) for segment in segments]):
            yield role, lines
    for number, entry in enumerate(comparison.entries, 1):
        dialogues = sorted(store.dialogues(entry.arm.id).values(), key=lambda dialogue: dialogue.segment.position)
        name = f"{number}-{entry.label[:80]}" + ("" if entry.arm.constraints is None else f"-{entry.arm.group}")
        yield name, [scored(one) for one in dialogues if positions is None or one.segment.position in positions]


def _measured_dialogues(comparison: Comparison, every_round: bool) -> Iterator[tuple[Entry, int, Dialogue, Floats]]:
    """With each round's cost, and TER's edits and words for every round or for the last."""
    ter = comparison.scores["ter"]
    for entry in comparison.entries:
        scored = ter if every_round else last_response_measure(comparison, entry, ter)
        costs, edits = (comparison.measured(entry, one) for one in (comparison.cost, scored))
        numbers, start = np.column_stack([costs[:, 0], edits[: len(costs)]]), 0
        for portion in comparison.store.portions(entry.arm.id):
            for identity, dialogue in portion.items():
                if (end := start + len(dialogue.rounds) + 1) <= len(numbers):  # or it has ended meanwhile
                    yield entry, identity, dialogue, numbers[start:end]
                start = end


def _names(entry: Entry, dialogue: Dialogue) -> Json:
    return entry.identity | {"segment": dialogue.segment.position + 1, "editor": dialogue.editor}


def _ter(numbers: Floats | None) -> Json:
    if numbers is None:
        return {"ter_edits": None, "ter_words": None}
    return ter_counts(*numbers[1:3])
