"""What `mtloop data show` tells of a timed file: how `mtloop import timed` would read it."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.data.dataset import listed
from mtloop.harness.data.formats.registry import format_of
from mtloop.harness.data.timed.dataset import load_timed
from mtloop.harness.data.timed.files import TimedOptions
from mtloop.harness.data.timed.timing import SCRATCH, NotTimedError, Timing

_TEXTS = ("source", "draft", "final", "reference")


class TimedPreview:
    def __init__(self, name: str, options: TimedOptions) -> None:
        self._name, self._options, self._dataset = name, options, load_timed([Path(name)], options)

    @property
    def has_sources(self) -> bool:
        return any(timing.source for timing in self._dataset.timings)

    def rows(self, limit: int | None) -> list[Json]:
        return [_row(timing) for timing in self._dataset.timings[:limit]]

    def summary(self) -> list[str]:
        dataset, timings = self._dataset, self._dataset.timings
        counts = Counter(one.condition for one in timings)
        conditions = (
            f"{name} ({counts[name]:,}{', from scratch' * (task == SCRATCH != name)})"
            for name, task in dataset.tasks.items()
        )
        known = (f"{role} {sum(bool(getattr(one, role)) for one in timings):,}" for role in _TEXTS)
        return [
            f"`mtloop import timed` reads {self._name} as {dataset.origin}, {dataset.pair}. "
            f"Times: {len(timings):,}, of {self._seconds():,.3f} seconds in all. People: {len(dataset.people):,}.",
            f"Conditions: {listed(conditions)}.",
            f"Texts: {', '.join(known)}.",
            *self._notes(),
            *(f"{what}: {count:,}." for what, count in dataset.merged.items()),
            *(list(self._left_out()) or ["No time was left out."]),
        ]

    def settings(self) -> Json:
        """As `--json` prints them."""
        dataset = self._dataset
        return {
            "format": dataset.origin,
            "pair": str(dataset.pair),
            "columns": dict(self._options.columns),
            "segments": len(dataset.timings),
            "seconds": self._seconds(),
            "people": dataset.people,
            "conditions": [{"name": name, "task": task} for name, task in dataset.tasks.items()],
            "notes": self._notes(),
            "left_out": dataset.left_out,
            "merged": dataset.merged,
        }

    def _left_out(self) -> Iterator[str]:
        files = [one.file for one in self._dataset.files]
        for reason, count in self._dataset.left_out.items():
            file = next(file for file in files if reason in file.account.skipped)
            where = f" of {file.path}" if len(files) > 1 else ""
            yield f"Left out {count:,} {reason}, the first at {file.account.skipped[reason][1]}{where}."

    def _seconds(self) -> float:
        return round(sum(one.ms or 0 for one in self._dataset.timings) / 1000, 6)

    def _notes(self) -> list[str]:
        notes = dict.fromkeys(note for one in self._dataset.files for note in one.file.account.notes)
        return [*notes, *self._dataset.warnings()]


def preview_if_timed(name: str, options: TimedOptions) -> TimedPreview | InputError | None:
    """None if the file holds no times, and the error if it does but cannot be imported."""
    try:
        return TimedPreview(name, options) if _may_be_timed(name) else None
    except NotTimedError:
        return None
    except InputError as error:
        return error


def _may_be_timed(name: str) -> bool:
    try:
        return os.path.isdir(name) or (os.path.isfile(name) and bool(format_of(Path(name))))
    except InputError:
        return False


def _row(timing: Timing) -> Json:
    known = {role: getattr(timing, role) for role in ("person", "condition", "document", "segment", *_TEXTS)}
    return known | {"seconds": (timing.ms or 0) / 1000, "words": timing.words, "keystrokes": timing.keystrokes}
