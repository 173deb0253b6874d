"""Measures each round once, and keeps the numbers under the measure's signature."""

from contextlib import suppress

import numpy as np

from mtloop.harness.errors import InputError
from mtloop.harness.measures.measure import Measure, Table
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import measures

_BLOCK_DIALOGUES = 500
_STORED_TYPE = "<f8"


def measured(store: Store, arm: int, measure: Measure) -> Table:
    """A row for each stored round of the arm, closing revisions included."""
    query = measures.select().where(measures.c.arm_id == arm, measures.c.signature == measure.signature)
    with store.database.reading() as connection:
        stored = {block.after_dialogue: block for block in connection.execute(query)}
    # Each block names the one before it, so blocks that two reports wrote at once never overlap or leave a gap.
    blocks, after = [], 0
    while after in stored:
        blocks.append(stored[after].numbers)
        after = stored[after].last_dialogue
    while dialogues := store.dialogues(arm, after, _BLOCK_DIALOGUES):
        rows = [row for dialogue in dialogues.values() for row in measure.of(dialogue)]
        blocks.append(np.array(rows, _STORED_TYPE).tobytes())
        block = {"after_dialogue": after, "last_dialogue": max(dialogues), "numbers": blocks[-1]}
        # The report needs no stored copy, so a read-only file or another report's block is no fault.
        with suppress(InputError), store.database.writing() as connection:
            connection.execute(measures.insert(), {"arm_id": arm, "signature": measure.signature, **block})
        after = max(dialogues)
    return np.frombuffer(b"".join(blocks), _STORED_TYPE).reshape(-1, measure.width)
