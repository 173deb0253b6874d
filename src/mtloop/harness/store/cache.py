"""Measures each round once, and keeps the numbers under the measure's signature."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.scores import forget_tokens
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import measures

_BLOCK_DIALOGUES = 500
_STORED_TYPE = "<f8"


def measured(store: Store, arm: int, measure: Measure) -> Floats:
    """A row for each stored round of the arm, closing revisions included."""
    query = measures.select().where(measures.c.arm_id == arm, measures.c.signature == measure.signature)
    with store.database.reading() as connection:
        stored = {block.after_dialogue: block for block in connection.execute(query)}
    # Ids commit in their order (see Database.writing), so no dialogue turns up behind a block.
    # Each block names the one before it, so blocks that two reports wrote at once never overlap or leave a gap.
    blocks, after = [], 0
    while after in stored:
        blocks.append(stored[after].numbers)
        after = stored[after].last_dialogue
    while dialogues := store.dialogues(arm, after, _BLOCK_DIALOGUES):
        block = _block(arm, measure, after, dialogues)
        store.database.write_if_free(measures.insert(), block)  # another report may have been first
        blocks.append(block["numbers"])
        after = max(dialogues)
    return np.frombuffer(b"".join(blocks), _STORED_TYPE).reshape(-1, measure.width)


def measure_ahead(store: Store, arm: int, wanted: Sequence[Measure]) -> None:
    """Saves `measured` from reading the dialogues once for each measure."""
    query = sa.select(measures.c.signature, sa.func.max(measures.c.last_dialogue)).where(measures.c.arm_id == arm)
    with store.database.reading() as connection:
        reached = {row[0]: row[1] for row in connection.execute(query.group_by(measures.c.signature))}
    for after in {reached.get(measure.signature, 0) for measure in wanted}:
        together = [measure for measure in wanted if reached.get(measure.signature, 0) == after]
        while dialogues := store.dialogues(arm, after, _BLOCK_DIALOGUES):
            blocks = [_block(arm, measure, after, dialogues) for measure in together]
            if not store.database.write_if_free(measures.insert(), blocks):
                return
            after = max(dialogues)


def _block(arm: int, measure: Measure, after: int, dialogues: dict[int, Dialogue]) -> dict[str, Any]:
    rows = [row for dialogue in dialogues.values() for row in measure.of(dialogue)]
    forget_tokens()
    place = {"arm_id": arm, "signature": measure.signature, "after_dialogue": after, "last_dialogue": max(dialogues)}
    return place | {"numbers": np.array(rows, _STORED_TYPE).tobytes()}
