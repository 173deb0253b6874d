"""What a person's field showed, event by event."""

from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import events, participants, steps
from mtloop.studies.events.events import Caret, Edit, Key, read_events
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.events.transcript import playing


def playback(store: Store, run: int, dialogue: Dialogue, interactive: bool) -> list[dict[str, Any]]:
    """Each frame has its time with breaks left out, what happened, and the text or selection if that changed."""
    query = sa.select(participants.c.id, steps.c.number).join_from(participants, steps)
    query = query.where(participants.c.run_id == run, participants.c.code == dialogue.editor)
    with store.database.reading() as connection:
        person, step = connection.execute(query.where(steps.c.segment == dialogue.segment.position)).one()
        log = read_events(connection, person, events.c.step == step)
    transcripts = playing(shown := on_one_line(dialogue.rounds[0].text or ""), log, interactive)
    frames: list[dict[str, Any]] = [{"ms": 0, "what": "", "text": next(transcripts).text, "selection": [0, 0]}]
    clock, running = 0.0, False
    for event, transcript in zip(log, transcripts, strict=True):
        frame: dict[str, Any] = {"ms": frames[-1]["ms"] + max(event.ms - clock, 0) * running}
        clock, running = max(clock, event.ms), {"start": True, "pause": False}.get(event.kind, running)
        if isinstance(event, Caret):
            frame["selection"] = [event.start, event.end]
        elif isinstance(event, Edit):
            frame["selection"] = [event.at + len(event.text)] * 2
        else:
            frame["what"] = f"key {event.modifiers} {event.key}" if isinstance(event, Key) else event.kind
        if transcript.text != shown:
            frame["text"] = shown = transcript.text
        frames.append(frame)
    return frames
