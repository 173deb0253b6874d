"""What a study keeps beside its run."""

from dataclasses import dataclass

import sqlalchemy as sa

from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import (
    dialogues,
    efforts,
    participants,
    steps,
)


@dataclass(frozen=True, kw_only=True)
class StoredEffort:
    """What a person's dialogue has beyond a simulated one."""

    item: str  # names the translation to raters
    position: int  # among the person's segments, from 1
    block: int
    numbers: dict[str, float]  # times, keystrokes and pauses, by name


def efforts_of(store: Store, arm: int) -> dict[int, StoredEffort]:
    """By the id of the dialogue."""
    with store.database.reading() as connection:
        rows = connection.execute(efforts.select().join(dialogues).where(dialogues.c.arm_id == arm))
        return {
            row.dialogue_id: StoredEffort(item=row.item, position=row.position, block=row.block, numbers=row.numbers)
            for row in rows
        }


def planned_dialogues(store: Store, run: int) -> int:
    query = sa.select(sa.func.count()).select_from(steps.join(participants))
    with store.database.reading() as connection:
        return connection.execute(query.where(participants.c.run_id == run, steps.c.kind == "segment")).scalar_one()
