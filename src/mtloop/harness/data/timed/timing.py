"""What every timed format is read into."""

from dataclasses import dataclass

from mtloop.harness.core.errors import InputError

SCRATCH = "scratch"


class NotTimedError(InputError):
    """The file is of a kind that holds no times."""


@dataclass(slots=True, kw_only=True)
class Timing:
    """One person's work on one unit. A field is None where the file does not say."""

    place: str  # in its file, such as "line 7"
    ms: float | None
    person: str | None = None
    condition: str | None = None
    document: str | None = None
    segment: str | None = None  # the unit's id
    source: str | None = None
    draft: str | None = None  # empty from scratch
    final: str | None = None
    reference: str | None = None
    words: float | None = None
    keystrokes: float | None = None
    running_total: bool = False  # the tool adds each visit to the time, so a later export holds the earlier one's
    keeps_condition: bool = False  # the engine that is named for its file had no part in it
    sentence: int = 0  # once all files are read: numbers what was translated, across people and conditions
