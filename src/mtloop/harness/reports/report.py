"""A report: the JSON that a command prints, and its rows as typed fields."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar

from mtloop.harness.core.fields import Fields, Json
from mtloop.harness.measures.statistics import Figure, holm, intervals_of
from mtloop.harness.reports.tables import Layout
from mtloop.harness.store.runs import Provenance, RunSettings

if TYPE_CHECKING:
    from pandas import DataFrame


class WaitRange(TypedDict):
    """Who wins if each request waits so many seconds."""

    winner: str
    at_least: float
    below: float | None


class Sensitivity(TypedDict):
    """How far the winner of a forecast rests on what is assumed."""

    group: str
    winner: str
    holds: bool  # with the rates for rereading halved, and doubled
    winners: dict[str, str]  # under each of those
    costs: dict[str, dict[str, float]]  # likewise, by label
    changes_at_wait: float | None
    by_wait: list[WaitRange]
    asked: bool  # whether any revision was sent to a system


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a command prints with --json. docs/reference/json.md defines the keys of its rows."""

    run: int | None
    settings: dict[str, Any]
    rows: list[dict[str, Any]]
    finished: bool = True
    signatures: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    questionnaires: list[dict[str, Any]] = field(default_factory=list)  # of a study
    agreement: list[dict[str, Any]] = field(default_factory=list)  # of raters, for each score that several gave
    sensitivity: list[Sensitivity] = field(default_factory=list)  # of a forecast for interactive systems

    def printed_signatures(self) -> list[str]:
        """Not those of scores that every row leaves empty, as without references. TER also signs HTER."""
        empty = {key for key in self.signatures if self.rows and all(row.get(key, 0) is None for row in self.rows)}
        if any(row.get("hter") is not None for row in self.rows):
            empty.discard("ter")
        return [signature for key, signature in self.signatures.items() if key not in empty]

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, allow_nan=False)

    def to_pandas(self) -> "DataFrame":
        """Its rows, with each figure's interval and p beside it."""
        from pandas import DataFrame

        return DataFrame(flat_rows(self))

    def to_latex(self, file: str | os.PathLike[str] | None = None) -> str:
        """Its tables, for the package booktabs. They are also written to `file`, if one is named."""
        return str(_showing().latex(self, file))

    def to_markdown(self, file: str | os.PathLike[str] | None = None) -> str:
        """Its tables and notes. They are also written to `file`, if one is named."""
        return str(_showing().markdown(self, file))

    def write_charts(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Each as SVG and PDF. Returns the files."""
        return list(_showing().charts(self, folder))

    def __str__(self) -> str:
        return str(_showing().text(self))

    def _repr_html_(self) -> str:
        return str(_showing().html(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _showing() -> ModuleType:
    """These methods are for users alone, and need every experiment and the charts, which lie above the harness."""
    return import_module("mtloop.api.showing")


def laid_out_by(report: Report, lay_out: Callable[[Report], Layout]) -> Report:
    """For one that no experiment lays out."""
    object.__setattr__(report, "_lay_out", lay_out)
    return report


def own_layout(report: Report) -> Callable[[Report], Layout] | None:
    return getattr(report, "_lay_out", None)


def made_from(report: Report, database: str) -> Report:
    """Remembers where its runs are. That is no field, as it is no part of the results."""
    object.__setattr__(report, "_database", database)
    return report


def database_of(report: Report) -> str | None:
    return getattr(report, "_database", None)


class OnShared(TypedDict):
    """A figure and the baseline's, on the segments that both have."""

    segments: int
    value: float | None
    baseline: float | None


class Row(Fields):
    """One line of a report. An experiment with keys of its own has a subclass, and a `Metric` reads the figures."""

    system: str
    constraints: int | None = None
    label: str  # the system's name, and what else it takes to tell it from the others
    run: int
    segments: int
    failed: int
    kept: float | None
    given: str
    intervals: dict[str, list[float]]
    group: str = ""  # only rows of one group are tested against each other
    baseline: str | None  # None in the baseline's own row
    shared_segments: int | None
    p: dict[str, float]
    on_shared: dict[str, OnShared]
    cost_parts: dict[str, float | None]  # these three only where the cost is a forecast
    scratch_cost: float | None
    untimed_waits: int

    def value(self, key: str) -> float | None:
        value: float | None = vars(self).get(key)
        return value

    def has(self, key: str) -> bool:
        return key in vars(self)

    def shared(self, key: str) -> OnShared | None:
        """None where the row and its baseline have the same segments."""
        return self.on_shared.get(key) if self.has("on_shared") else None

    def record(self, key: str, value: float | None) -> None:
        setattr(self, key, value)

    def record_figures(self, figures: Mapping[str, Figure], seed: int) -> None:
        for key, figure in figures.items():
            self.record(key, figure.value)
        each = zip(figures, intervals_of(list(figures.values()), seed), strict=True)
        found = {key: interval for key, interval in each if interval}
        self.intervals = getattr(self, "intervals", {}) | found


def record_p(key: str, found: Sequence[tuple[Row, float | None]]) -> None:
    """With Holm's correction over the rows that could be tested."""
    tested = [(row, p) for row, p in found if p is not None]
    for (row, _), corrected in zip(tested, holm([p for _, p in tested]), strict=True):
        row.p[key] = corrected


AnyRow = TypeVar("AnyRow", bound=Row, covariant=True)


class Results(Generic[AnyRow]):
    """A report, read as fields."""

    def __init__(self, report: Report, row_type: type[AnyRow]) -> None:
        self.run, self.finished, self.questionnaires = report.run, report.finished, report.questionnaires
        self.agreement, self.sensitivity = report.agreement, report.sensitivity
        self.settings, self.provenance = RunSettings.of(report.settings), Provenance.of(report.provenance)
        self.rows: Sequence[AnyRow] = [row_type.of(row) for row in report.rows]

    @property
    def runs(self) -> list[int]:
        return list(dict.fromkeys(row.run for row in self.rows))

    @property
    def attached(self) -> list[str]:
        """The names of the imported scores and of users' metrics."""
        return [key.removeprefix("scored_") for key in self.rows[0].json if key.startswith("scored_")]

    def sections(self) -> list[list[AnyRow]]:
        """The rows of each group."""
        return [[row for row in self.rows if row.group == name] for name in sorted({row.group for row in self.rows})]


def flat_rows(report: Report) -> list[Json]:
    """For a spreadsheet: one level, and the same keys in each. A figure's interval and p stand beside it."""
    caveat = {key: value for key, value in report.provenance.items() if key == "caveat"}
    rows = [_flat(row) | {"cost_definition": report.settings.get("cost")} | caveat for row in report.rows]
    keys = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    return [{key: row.get(key) for key in keys} for row in rows]


def _flat(row: Json) -> Json:
    flat: Json = {}
    for key, value in row.items():
        if key in (
            "intervals",
            "p",
            "on_shared",
            "curve",
            "by_latency",
            "by_person",
            "cost_by_match",
            "cost_along_job",
        ) and isinstance(value, dict | list):
            continue
        if isinstance(value, dict):
            flat |= {f"{key}_{inner}": part for inner, part in value.items() if inner != "interval"}
        elif key in ("editors", "pooled", "confounded_with"):
            flat[key] = "; ".join(value or ())
        elif not key.startswith("effect"):
            flat[key] = value
        if bounds := value.get("interval") if isinstance(value, dict) else row["intervals"].get(key):
            flat[f"{key}_low"], flat[f"{key}_high"] = bounds
        if key in row.get("p", ()):
            flat[f"{key}_p"] = row["p"][key]
    return flat
