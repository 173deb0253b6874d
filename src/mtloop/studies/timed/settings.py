"""The settings of an imported run of times."""

from collections.abc import Mapping, Sequence

from mtloop.harness.store.runs import RunSettings

EXPERIMENT = "timed"


class TimedSettings(RunSettings):
    conditions: Sequence[Mapping[str, str]]  # in the order of the arms: each one's name, and its task
    baseline: str
    columns: Mapping[str, str]
    encoding: str
    name_pattern: str | None
    join: str | None
    keep_names: bool
    left_out: Mapping[str, int]  # how many rows or units, by reason
    merged: Mapping[str, int]
    fingerprint: str  # of the measurements, so that they are stored once

    def accounts(self) -> list[str]:
        """What became of the rows that are not in the run as they stood."""
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        merged = [f"{what}: {count:,}." for what, count in self.merged.items()]
        return [f"Left out on import: {left_out}.", *merged] if left_out else merged
