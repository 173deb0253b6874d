"""The `[[timed]]` and `[[checks]]` of an experiment file: studies, each checked with rates fitted on others."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.data.config import Checked
from mtloop.harness.reports.report import Report
from mtloop.studies.checking.check import ForecastCheck
from mtloop.studies.checking.levels import ALL_ENGINES

EXPERIMENT = "effort checks"


class TimedEntry(Checked):
    """The keys after `name` are the arguments of `import_timed`."""

    name: str = Field(pattern=r"^\w+$", max_length=60)
    files: str | list[str]
    pair: str | None = None
    columns: dict[str, str] | None = None
    baseline: str | None = None
    pool: list[str] | None = None
    cap: str | None = None
    exclude: str | None = None
    name_pattern: str | None = None
    join: str | None = None
    keep_names: bool = False
    encoding: str = "utf-8"


class CheckEntry(Checked):
    run: str
    fit: list[str] = Field(default_factory=list)  # with none, the shipped rates are checked


def check_entries(timed: Sequence[TimedEntry], checks: Sequence[CheckEntry]) -> None:
    names = [one.name for one in timed]
    if taken := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The name {taken[0]} is taken: give each [[timed]] its own.")
    for entry in timed:
        for file in [entry.files] if isinstance(entry.files, str) else entry.files:
            if not Path(file).exists():
                raise InputError(f"There is no {file}: check the files of {entry.name}.")
    for check in checks:
        if unknown := [name for name in (check.run, *check.fit) if name not in names]:
            raise InputError(f"No [[timed]] is named {unknown[0]!r:.40}: add one, or correct the name in [[checks]].")
        if check.run in check.fit:
            raise InputError(f"{check.run} is checked with rates fitted on itself: take it out of fit.")


@dataclass(frozen=True, kw_only=True)
class ForecastChecks(Report):
    """`rows` are the lines about post-editing, of all checks."""

    checks: list[Json]


def gathered(checks: Sequence[tuple[CheckEntry, ForecastCheck]]) -> ForecastChecks:
    rows = [
        {"figure": figure, "study": entry.run, "fitted_on": entry.fit, "run": check.run}
        | {key: check.settings[key] for key in ("pair", "held_out", "baseline")}
        | line
        for figure in ("saving", "sentences", "engines", "seconds")
        for entry, check in checks
        for line in _on_post_editing(check, figure)
    ]
    return ForecastChecks(
        run=None, settings={"experiment": EXPERIMENT}, rows=rows, checks=[asdict(check) for _, check in checks]
    )


def _on_post_editing(check: ForecastCheck, figure: str) -> Iterator[Json]:
    engines = check.settings["engines"]
    name = engines[0] if len(engines) == 1 else ALL_ENGINES
    savings = [row for row in check.rows if row["clock_saving"] is not None]
    lines = {"saving": savings, "sentences": check.sentences, "engines": check.engines, "seconds": check.rows}
    return (line for line in lines[figure] if line.get("condition", name) == name)
