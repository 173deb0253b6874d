"""What a person's field showed, event by event."""

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import events_of_dialogue
from mtloop.studies.events.events import Caret, Edit, Key, from_stored
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.events.transcript import transcripts


def playback(store: Store, run: int, dialogue: Dialogue, interactive: bool) -> list[Json]:
    """Each frame has its time with breaks left out, what happened, and the text or selection if that changed."""
    log = from_stored(events_of_dialogue(store, run, dialogue))
    states = transcripts(shown := on_one_line(dialogue.rounds[0].text or ""), log, interactive, store.run(run).words)
    frames: list[Json] = [{"ms": 0, "what": "", "text": next(states).text, "selection": [0, 0]}]
    clock, running = 0.0, False
    for event, transcript in zip(log, states, strict=True):
        frame: Json = {"ms": frames[-1]["ms"] + max(event.ms - clock, 0) * running}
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
