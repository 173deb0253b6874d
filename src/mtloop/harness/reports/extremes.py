"""The segments that a system helped or harmed most, against the draft."""

from typing import Any

import numpy as np

from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.rounds import Rounds


def most_changed(comparison: Comparison, entry: Entry, most: int) -> dict[str, list[dict[str, Any]]]:
    """By the number of TER's edits that are left to make."""
    store = comparison.store
    drafts, ours = (Rounds(store, one.arm.id) for one in (comparison.entries[0], entry))
    segments, in_drafts, in_ours = np.intersect1d(drafts.segments, ours.segments, return_indices=True)
    before = drafts.measure(comparison.traits)[drafts.first[in_drafts], 1]
    after = ours.measure(comparison.scores["ter"])[ours.last[in_ours], 0]
    found = {}
    for name, gain in (("helped", before - after), ("harmed", after - before)):
        chosen = [index for index in np.argsort(-gain, kind="stable")[:most] if gain[index] > 0]
        stored = store.dialogues_on(entry.arm.id, [int(segments[index]) for index in chosen])
        dialogues = {dialogue.segment.position: dialogue for dialogue in stored}
        found[name] = [
            {"dialogue": dialogues[int(segments[index])], "before": int(before[index]), "after": int(after[index])}
            for index in chosen
        ]
    return found
