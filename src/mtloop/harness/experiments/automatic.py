"""What the experiments share that mtloop carries out by itself, on a test set, with a simulated editor."""

import shlex
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from mtloop.harness.core.protocol import System, uses_of
from mtloop.harness.editors.editor import Editor, EditorSpec
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment, ItsRow, attached_metrics, count_outcomes
from mtloop.harness.reports.jobs import count_job, job_metrics
from mtloop.harness.reports.metrics import (
    KSMR,
    MS_MEDIAN,
    MS_P95,
    PREDICTED_SECONDS,
    ROUNDS,
    WSR,
    Metric,
    cost_metric,
    count_failed,
)
from mtloop.harness.reports.report import Results
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.runs import Arm, Run, RunSettings

GIVEN_WORDS = "given words of the reference"  # the group of the systems that are sent some
ROLES = ("source", "reference", "draft")
_NO_OPTIONS = {"experiment", "systems", "named", "columns", "editor_provenance", "effort"}


class Assignment(NamedTuple):
    """An arm, which is one system under one condition, and the editor who works with it."""

    arm: Arm
    editor: Editor
    editor_name: str
    rounds: int | None  # None for all


class AutomaticExperiment(Experiment[ItsRow]):
    own_settings: ClassVar[tuple[str, ...]] = ()  # those that not every experiment takes
    defaults: ClassVar[Mapping[str, str | None]] = {}  # of the settings, where they differ from the others'
    needs_drafts: ClassVar[bool] = False
    adds_draft_row: ClassVar[bool] = True  # where there are drafts
    chooses_editors: ClassVar[bool] = False  # a system's assignments are alternatives, of which a trial picks one

    def editor_of(self, given: str | Editor) -> EditorSpec | None:
        return EditorSpec(given)

    @abstractmethod
    def assignments(self, arm: Arm, settings: Settings, editor: EditorSpec | None) -> Iterable[Assignment]:
        """The arms of one system. `editor` is the one that the settings name, if this experiment takes one."""

    @abstractmethod
    def given_words(self, settings: RunSettings) -> str:
        """Which words of the reference a template holds, for the column Given."""

    def opening(self, settings: Settings, segments: int) -> str:
        """What it says once the input is checked and the systems are loaded."""
        return ""

    def own_metrics(self, comparison: Comparison) -> list[Metric]:
        return []

    def metrics(self, comparison: Comparison) -> list[Metric]:
        asked_for = comparison.settings.editor_provenance.get("figures", ())
        return [
            *(*self.scores(comparison), cost_metric(comparison.settings), ROUNDS, MS_MEDIAN, MS_P95),
            *self.own_metrics(comparison),
            *(metric for metric in (WSR, KSMR) if metric.key in asked_for),
            *([PREDICTED_SECONDS] if comparison.reporting.effort else []),
            *job_metrics(comparison),
            *attached_metrics(comparison),
        ]

    def count(self, row: ItsRow, rounds: Rounds) -> None:
        arm, settings = rounds.entry.arm, rounds.comparison.settings
        count_outcomes(
            row, rounds, len(rounds), kept_if_none_checked=1.0 if count_failed(rounds) < len(rounds) else None
        )
        if self.headline_key == "cost":
            count_job(row, rounds)
        if not arm.takes_templates or arm.constraints == 0:
            row.given = "draft" if arm.uses == "draft" else "source"
        else:
            whole = arm.uses == "template" and not settings.editor_provenance.get("prefix_only")
            row.given = f"{'' if whole else 'prefix of '}{self.given_words(settings)} words"

    def title(self, results: Results[ItsRow]) -> str:
        runs, segments = results.runs, max(row.segments for row in results.rows)
        named = f"Run{'s' * (len(runs) > 1)} {', '.join(map(str, runs))}"
        return f"{named}: {self.name}, {results.settings.pair}, {segments} segments"

    def command(self, run: Run) -> str | None:
        settings = Settings.of(**run.settings.json)
        return command_line(
            run, settings, [role for role in ROLES if getattr(settings, role) == settings.data], defaults=self.defaults
        )


def arm_of(label: str, system: System) -> Arm:
    return Arm(system=label, uses=uses_of(system), provenance=dict(getattr(system, "provenance", {})))


def command_line(
    run: Run, settings: Settings, left_out: Sequence[str], more: Sequence[str] = (), defaults: Mapping[str, object] = {}
) -> str | None:
    """With the options that differ from their defaults."""
    cost = run.provenance.cost.get("named", settings.cost)
    metrics = [described["named"] for described in run.provenance.metrics.values()]
    from_python = any(getattr(settings, role) in (f"the {role}", "the data") for role in ROLES)
    from_python |= settings.glossary == "the glossary" or settings.memory == "the memory"
    if from_python or len(settings.named) < len(settings.systems) or None in (*settings.named, cost, *metrics):
        return None
    words = ["mtloop", settings.experiment, *(word for name in settings.named for word in ("--system", str(name)))]
    words += [word for role, column in settings.columns.items() for word in ("--column", f"{role}={column}")]
    words += more
    options = settings.model_copy(update={"cost": cost})
    for key, value in options.model_dump(exclude={*_NO_OPTIONS, *left_out}).items():
        if value == defaults.get(key, Settings.model_fields[key].default):
            continue
        several = key == "reference" and run.provenance.references != 1  # see name_of
        for one in value.split(" and ") if several else [value]:
            words += [f"--{key.replace('_', '-')}", *([] if one is True else [str(one)])]
    return shlex.join([*words, *(word for named in metrics for word in ("--metric", named))])
