"""What a person's field showed, event by event."""

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import events_of_dialogue
from mtloop.studies.events.activity import CLOCK_RUNS
from mtloop.studies.events.events import Caret, Edit, Key, from_stored, is_take
from mtloop.studies.events.suggestions import GreyText
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.events.transcript import transcripts


def playback(store: Store, run: int, dialogue: Dialogue, interactive: bool) -> list[Json]:
    """Each frame has its time with breaks left out, what happened, and the text, selection or grey text if changed."""
    log = from_stored(events_of_dialogue(store, run, dialogue))
    states = transcripts(shown := on_one_line(dialogue.rounds[0].text or ""), log, interactive, store.run(run).words)
    frames: list[Json] = [{"ms": 0, "what": "", "text": next(states).text, "selection": [0, 0]}]
    clock, running, grey, suggested = 0.0, False, GreyText(), ""
    for event, transcript in zip(log, states, strict=True):
        frame: Json = {"ms": frames[-1]["ms"] + max(event.ms - clock, 0) * running}
        clock, running = max(clock, event.ms), CLOCK_RUNS.get(event.kind, running)
        if isinstance(event, Caret):
            frame["selection"] = [event.start, event.end]
        elif isinstance(event, Edit):
            frame["selection"] = [event.at + len(event.text)] * 2
            frame |= {"what": "take"} if is_take(event) else {}
        elif event.kind not in ("hide", "miss"):  # they come with a key, which says more
            frame["what"] = f"key {event.modifiers} {event.key}" if isinstance(event, Key) else event.kind
        if transcript.text != shown:
            frame["text"] = shown = transcript.text
        if (standing := grey.after(event, shown)) != suggested:
            frame["grey"] = suggested = standing
        frames.append(frame)
    return frames
