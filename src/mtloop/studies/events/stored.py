"""Events in the database."""

from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from mtloop.harness.store.schema import events
from mtloop.studies.events.events import Event

_COLUMNS = {"number", "step", "ms", "kind"}
_adapter: TypeAdapter[Event] = TypeAdapter(Event)


def event_row(participant: int, event: Event) -> dict[str, Any]:
    data = event.model_dump(mode="json", exclude=_COLUMNS)
    return {"participant_id": participant, "data": data, **event.model_dump(include=_COLUMNS)}


def read_events(connection: sa.Connection, participant: int, *which: sa.ColumnElement[bool]) -> list[Event]:
    query = sa.select(events.c.data, events.c.number, events.c.step, events.c.ms, events.c.kind)
    # Sorted here, as ORDER BY would lead SQLite to scan all of a person's events to find those of one step.
    query = query.where(events.c.participant_id == participant, *which)
    rows = sorted(connection.execute(query), key=lambda row: row.number)
    return [
        _adapter.validate_python(data | {"number": number, "step": step, "ms": ms, "kind": kind})
        for data, number, step, ms, kind in rows
    ]
