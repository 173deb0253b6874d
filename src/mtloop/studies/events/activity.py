"""What a person did on one segment, from its log: time, keystrokes and pauses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mtloop.studies.events.events import Event, Key

_MODIFIERS = {"Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "Fn"}
_END_OF_WAITING = {"fill", "failure", "edit", "undo", "redo", "pause", "accept", "leave"}
_ACTIONS = {"edit", "undo", "redo", "refill", "accept", "leave"}  # and keystrokes

CLOCK_RUNS = {"start": True, "pause": False, "accept": False, "leave": False}  # after an event of that kind


@dataclass
class Effort:
    ms: float = 0  # while the text was on the screen
    waiting_ms: float = 0  # of those, from a request until its answer came or the person went on editing
    away_ms: float = 0  # of those, with the focus in another window
    keystrokes: int = 0
    pastes: int = 0
    pauses_300: int = 0
    pauses_1000: int = 0
    waits: dict[int, float] = field(default_factory=dict)  # by request


def effort_of(events: Sequence[Event]) -> Effort:
    effort, clock, idle = Effort(), 0.0, 0.0
    running, away, awaited = False, False, None
    for event in events:
        passed, clock = max(event.ms - clock, 0) * running, max(event.ms, clock)
        effort.ms += passed
        effort.away_ms += passed * away
        if awaited is None:
            idle += passed
        else:
            effort.waiting_ms += passed
            effort.waits[awaited] += passed
        is_keystroke = isinstance(event, Key) and event.key not in _MODIFIERS
        effort.keystrokes += is_keystroke
        effort.pastes += event.kind == "paste"
        if is_keystroke or event.kind in _ACTIONS:
            effort.pauses_300 += idle >= 300
            effort.pauses_1000 += idle >= 1000
            idle = 0
        running = CLOCK_RUNS.get(event.kind, running)
        away = {"blur": True, "focus": False, "start": False}.get(event.kind, away)
        if event.kind == "refill":
            awaited, effort.waits[event.number] = event.number, 0
        elif event.kind in _END_OF_WAITING:
            awaited = None
    return effort
