"""Notes in a study's provenance that one of its systems went on in another engine."""

from datetime import UTC, datetime

import sqlalchemy as sa

from mtloop.harness.store.runs import Arm, EngineChange, Store
from mtloop.harness.store.schema import dialogues, runs


def record_engine_change(store: Store, run: int, arm: Arm, engine: str) -> None:
    """Once, however often the study is served. The arm keeps the provenance that it began with."""
    with store.database.writing() as connection:
        provenance = connection.execute(sa.select(runs.c.provenance).where(runs.c.id == run)).scalar_one()
        changes: list[EngineChange] = provenance.setdefault("engine_changes", [])
        if any((one["system"], one["engine"]) == (arm.system, engine) for one in changes):
            return
        finished = connection.execute(sa.select(sa.func.count()).where(dialogues.c.arm_id == arm.id)).scalar_one()
        now = datetime.now(UTC).isoformat(timespec="seconds")
        changes.append(EngineChange(system=arm.system, engine=engine, time=now, dialogues_before=finished))
        connection.execute(runs.update().where(runs.c.id == run).values(provenance=provenance))
