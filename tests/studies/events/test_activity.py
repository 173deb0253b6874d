"""From events to time, keystrokes and pauses, against answers worked out by hand."""

from mtloop.studies.events.activity import effort_of
from mtloop.studies.events.events import Batch


def log(*entries):
    events = [{"number": number, "step": 0, "ms": 0} | entry for number, entry in enumerate(entries)]
    return Batch.model_validate({"events": events}).events


def test_time_pauses_and_waiting():
    def key(ms, name="a"):
        return {"kind": "key", "ms": ms, "key": name}

    effort = effort_of(
        log(
            {"kind": "start", "ms": 5000},
            key(6000),  # a pause of both lengths
            key(6299),
            key(6400, "Shift"),  # no keystroke, and no end to a pause
            key(6599),  # a short pause
            {"kind": "refill", "ms": 6600},
            {"kind": "fill", "ms": 8600, "request": 5, "splices": []},  # 2,000 of waiting, which is no pause
            key(8700),
            {"kind": "pause", "ms": 8800},
            {"kind": "start", "ms": 99_000},
            {"kind": "refill", "ms": 99_100},
            {"kind": "edit", "ms": 99_600, "at": 0, "remove": 0, "text": "a"},  # back at work after 500
            {"kind": "blur", "ms": 99_700},
            {"kind": "fill", "ms": 99_800, "request": 10, "splices": []},
            {"kind": "focus", "ms": 100_000},
            {"kind": "accept", "ms": 100_100, "text": "a"},  # a short pause
        )
    )
    assert (effort.ms, effort.waiting_ms, effort.away_ms) == (3800 + 1100, 2500, 300)
    assert (effort.keystrokes, effort.pauses_300, effort.pauses_1000, effort.waits) == (4, 3, 1, {5: 2000, 10: 500})
