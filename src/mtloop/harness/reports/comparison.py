"""The arms that a report sets side by side, and the cost and scores that it measures them by."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, field_validator, model_serializer

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.words import RAW, RAW_1, WordRule, raw_rules_agree
from mtloop.harness.data.config import Checked
from mtloop.harness.measures.costs import (
    BUILT_IN_COSTS,
    DEFAULT_COST,
    OWN_SECONDS,
    SECONDS,
    Cost,
    CostDefinition,
    cost_of_signature,
    no_such_cost,
)
from mtloop.harness.measures.effort.forecast import Forecast
from mtloop.harness.measures.effort.languages import language_warning
from mtloop.harness.measures.effort.model import EffortModel, shipped_model
from mtloop.harness.measures.keystrokes import Typing
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.scores import SCRIPT_SAMPLE, OfLastResponse, Scoring, unspaced_script
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.plugins.scorers import is_same_metric, signatures_of
from mtloop.harness.reports.pools import pools_among
from mtloop.harness.reports.report import Report, Row
from mtloop.harness.store.cache import complete_signatures, forget_measures, last_measured, measure_ahead, measured
from mtloop.harness.store.runs import Arm, Run, RunSettings, Store
from mtloop.harness.store.scores import attached_scores

TerName = Literal["sacrebleu", "pyter3"]
Effort = str | os.PathLike[str] | Json | None  # a model of effort: its file, or what that holds

MAX_LATENCY = 3600  # seconds
OF_TIMES = ("pool", "cap", "exclude")  # the settings that only runs of timed people have

log = logging.getLogger(__name__)


class WithEffort(Checked):
    effort: EffortModel | None = None  # the content and not the path, as cached reports are found by their settings
    latency: float | None = Field(default=None, ge=0, le=MAX_LATENCY)  # seconds, in place of the measured waits

    @classmethod
    def of(cls, **given: Any) -> Self:
        if isinstance(given.get("effort"), str | os.PathLike):
            given["effort"] = EffortModel.read(Path(given["effort"]))
        return super().of(**given)


class ReportSettings(WithEffort):
    """The settings that only say how dialogues are reported, and so may be changed after the run."""

    cost: str = DEFAULT_COST
    baseline: str | None = None
    ter: TerName | None = "sacrebleu"  # None leaves it out of a ranking
    ignore_case: bool = False
    pool: list[str] = Field(default_factory=list, max_length=1000)
    cap: str | None = None
    exclude: str | None = None

    @field_validator("pool", mode="before")
    @classmethod
    def _pools(cls, given: object) -> object:
        listed = [given] if isinstance(given, str) else given
        return [one for one in listed if one != "none"] if isinstance(listed, list | tuple) else listed

    @field_validator("cap", "exclude")
    @classmethod
    def _limit(cls, given: str | None) -> str | None:
        return None if given == "none" else given

    @model_serializer(mode="wrap")
    def _without_unasked(self, dump: SerializerFunctionWrapHandler) -> Json:
        return {key: one for key, one in dump(self).items() if key in self.model_fields_set or key not in OF_TIMES}


@dataclass(frozen=True)
class Entry:
    run: int
    arm: Arm
    label: str
    origin: str | None = None  # whose system it is, in an imported run

    @property
    def identity(self) -> Json:
        """The keys that its rows begin with."""
        constraints = {} if self.arm.constraints is None else {"constraints": self.arm.constraints}
        origin = {"origin": self.origin} if self.origin else {}
        return {"system": self.arm.system, **constraints, "label": self.label, "run": self.run, **origin}


class Comparison:
    """`changes` are to the first run's `ReportSettings`. `Experiment.comparison` knows a run's `to_reference`.

    A cost's name is only looked up, among the built-in costs and the stored values. A user's code runs only if the
    caller hands over a definition that is loaded already.
    """

    def __init__(
        self,
        store: Store,
        runs: Sequence[Run],
        cost: str | CostDefinition | None = None,
        to_reference: bool = False,
        **changes: object,
    ) -> None:
        self._to_reference = to_reference
        self.store, self.runs, self.run, self.entries = store, runs, runs[0], _entries(store, runs)
        stored, self.words = self.run.settings.json, self.run.words
        self.runs_own_cost = isinstance(cost, CostDefinition) and cost.is_own and cost.is_loaded
        definition = cost if isinstance(cost, CostDefinition) else self._stored_cost(cost)

        defaults = {key: stored[key] for key in ReportSettings.model_fields if key in stored}
        if changes.keys() & {"cap", "exclude"}:  # either takes the place of the run's rule
            defaults |= dict.fromkeys(defaults.keys() & {"cap", "exclude"})
        self.reporting = ReportSettings.of(**defaults | changes | {"cost": definition.name})
        self.cost: Cost | Forecast = self.forecast if definition.is_forecast else Cost(definition, self.words)
        if changes.get("latency") is not None and not definition.is_forecast and stored.get("latency") is None:
            log.warning("--latency changes only a forecast: add --cost seconds.")
        if self.reporting.effort:
            _warn_of_other_words(self.reporting.effort, store, self.run)
        scoring = self._scoring()
        self.scores, self.reporting = (
            scoring.scores(),
            self.reporting.model_copy(update={"ter": self.reporting.ter and scoring.ter}),
        )
        systems = [name for run in runs for name in run.settings.systems]
        self.settings = RunSettings.of(stored | self.reporting.model_dump() | {"systems": systems})
        names = [entry.arm.system for entry in self.entries]
        self.pools = pools_among(self.reporting.pool, names)
        # The run's own baseline may be a pool that is now undone. Its first condition then stands for it.
        self._baseline = self.reporting.baseline
        if members := (pools_among(stored.get("pool", ()), names) | self.pools).get(self._baseline or ""):
            self._baseline = members[0]
        if self._baseline not in [entry.label for entry in self.entries]:
            check_baseline(self._baseline, [*names, *self.pools])

    def group(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.arm.group == name]

    def baseline(self, group: str = "") -> Entry:
        members = self.group(group)
        return next((one for one in members if self._baseline in (one.label, one.arm.system)), members[0])

    @cached_property
    def forecast(self) -> Forecast:
        return replace(forecast_by(self.reporting, self.words, self._to_reference), typing=self.typing)

    @cached_property
    def typing(self) -> Typing | None:
        """If the editor typed with suggestions."""
        return Typing.of(self.run.settings.editor_provenance, self.run.settings.seed)

    @cached_property
    def shared_segments(self) -> list[int]:
        """The positions of those that every arm has done."""
        return sorted(set.intersection(*(self.store.finished_segments(entry.arm.id) for entry in self.entries)))

    @cached_property
    def source_words(self) -> Floats:
        """By the segment's position."""
        return np.array([self.words.source_words(one.source) for one in self.store.segments(self.run.id)], float)

    @cached_property
    def forecast_warning(self) -> str:
        """Empty unless the run's language or script is unlike those that the rates were fitted on."""
        segments = self.store.segments(self.run.id, most=SCRIPT_SAMPLE)
        texts = [text for one in segments for text in (one.source, one.reference)]
        return language_warning(self.forecast.model, Pair.parse(self.run.settings.pair), texts)

    @property
    def forecast_provenance(self) -> Json:
        described = self.forecast.model.model_dump(include={"seconds_per", "fitted_on", "allowance"})
        return described | {"warning": self.forecast_warning}

    def measured(self, entry: Entry, measure: Measure) -> Floats:
        """A row for each stored round. A user's cost is worked out anew, as it may rest on more than its own file."""
        if isinstance(measure, Forecast):
            return measure.costs(measured(self.store, entry.arm.id, measure.counts))
        if not (self.runs_own_cost and measure is self.cost):
            return measured(self.store, entry.arm.id, measure)
        dialogues = (dialogue for portion in self.store.portions(entry.arm.id) for dialogue in portion.values())
        return np.array([row for one in dialogues for row in measure.of(one)], float).reshape(-1, measure.width)

    @cached_property
    def attached(self) -> dict[str, dict[int, float]]:
        """Imported scores and those of users' metrics, by name and dialogue."""
        each = [(run, attached_scores(self.store, [run.id])) for run in self.runs]
        found: dict[str, dict[int, float]] = {}
        for name in sorted({name for _, scores in each for name in scores}):
            first, *others = (run.provenance.metrics.get(name, {}) for run, scores in each if name in scores)
            if not all(is_same_metric(first, other) for other in others):
                raise InputError(
                    f"The scores named {name} come from different metrics in these runs: "
                    "give one --metric for all of them, or report each alone."
                )
            found[name] = {dialogue: value for _, scores in each for dialogue, value in scores.get(name, {}).items()}
        return found

    @cached_property
    def own_costs(self) -> dict[str, CostDefinition]:
        """Users' costs whose values are all stored. Of two versions, the one that the run was made with stands."""
        signatures = sorted(complete_signatures(self.store, [entry.arm.id for entry in self.entries]))
        found = [cost for cost in map(cost_of_signature, signatures) if cost and cost.is_own]
        return {cost.name: cost for cost in sorted(found, key=lambda cost: _was_made_with(self.run, cost))}

    def store_own_cost(self, wait: bool = False) -> None:
        """It takes the place of other versions of its name, but for the one that a run was made with."""
        ours, runs = self.cost.definition, {run.id: run for run in self.runs}
        for entry in self.entries:
            stored = {signature: cost_of_signature(signature) for signature in last_measured(self.store, entry.arm.id)}
            outdated = [
                signature
                for signature, cost in stored.items()
                if cost
                and cost.name == ours.name
                and cost.version != ours.version
                and not _was_made_with(runs[entry.run], cost)
            ]
            measure_ahead(self.store, entry.arm.id, [self.cost], wait)
            forget_measures(self.store, entry.arm.id, outdated)

    def report(self, rows: Sequence[Row], questionnaires: Sequence[Json] = ()) -> Report:
        provenance = self.run.provenance.json
        if metrics := {name: one for run in reversed(self.runs) for name, one in run.provenance.metrics.items()}:
            provenance["metrics"] = metrics
        if (unfinished := [run for run in self.runs if not run.finished]) and all(
            map(self.store.is_running, unfinished)
        ):
            provenance["running"] = True
        if self.cost.definition.is_forecast:
            provenance["forecast"] = self.forecast_provenance | {"to_reference": self.forecast.to_reference}
        return Report(
            run=self.run.id,
            settings=self.settings.json,
            rows=[row.json for row in rows],
            finished=all(run.finished is not None for run in self.runs),
            signatures={name: score.published_signature for name, score in self.scores.items()}
            | {"cost": self.cost.signature}
            | signatures_of({name: one for run in self.runs for name, one in run.provenance.metrics.items()}),
            provenance=provenance | {"systems": {entry.label: entry.arm.provenance for entry in self.entries}},
            questionnaires=list(questionnaires),
        )

    def _scoring(self) -> Scoring:
        """A run that was made with pyter3 still has a report if a response proves too long for that."""
        run, asked = self.run, self.reporting
        script = _script_of(self.store, run)
        scoring = Scoring(
            run.settings.tokenized,
            script,
            asked.ter or "sacrebleu",
            asked.ignore_case,
            run.provenance.references,
            run.words.tagged,
        )
        arms = [entry.arm.id for entry in self.entries]
        if asked.ter != "pyter3":
            return scoring
        ter = scoring.scores()["ter"]
        if {ter.signature, OfLastResponse(ter).signature} & complete_signatures(self.store, arms):
            return scoring
        dialogues = (one for arm in arms for portion in self.store.portions(arm) for one in portion.values())
        answered = ((one.segment, [*one.scored_texts(), one.closing.text]) for one in dialogues)
        if run.settings.json.get("ter") != asked.ter:
            scoring.refuse_long_for_pyter(answered)
        elif found := scoring.too_long_for_pyter(answered):
            log.warning("%s, so sacrebleu's TER is shown.", found)
            return replace(scoring, ter="sacrebleu")
        return scoring

    def _stored_cost(self, asked: str | None) -> CostDefinition:
        name = _cost_name(self.run) if asked is None else asked
        if found := BUILT_IN_COSTS.get(name) or self.own_costs.get(name):
            return found
        if asked is not None:
            raise no_such_cost(name, list(self.own_costs))
        log.warning(
            "The cost %s is not stored for all these dialogues, so %s is shown: give --cost FILE.py:%s again.",
            *(name, DEFAULT_COST, name),
        )
        return BUILT_IN_COSTS[DEFAULT_COST]


def forecast_by(settings: WithEffort, words: WordRule, to_reference: bool) -> Forecast:
    """By the rates of `effort`, or else the shipped ones. Version 1 made no allowance for references."""
    model = settings.effort or shipped_model()
    return Forecast(model, words, to_reference and model.version > 1, settings.latency)


def _cost_name(run: Run) -> str:
    return OWN_SECONDS if run.settings.cost == SECONDS.name and run.provenance.cost else run.settings.cost


def _was_made_with(run: Run, cost: CostDefinition) -> bool:
    return (_cost_name(run), run.provenance.cost.get("version")) == (cost.name, cost.version)


def check_baseline(baseline: str | None, systems: Sequence[str]) -> None:
    if baseline is not None and baseline not in systems:
        raise InputError(
            f"The baseline {baseline} is not in this run: choose from {', '.join(dict.fromkeys(systems))}."
        )


def _script_of(store: Store, run: Run) -> str | None:
    """Runs under raw-1 noted only Chinese and Japanese, so look for Thai and the like. Costs keep that rule."""
    if run.words is not RAW_1:
        return run.provenance.script
    references = [segment.reference for segment in store.segments(run.id, most=SCRIPT_SAMPLE)]
    if differing := sum(not raw_rules_agree(reference) for reference in references):
        log.warning(
            "Run %d keeps the older word rule raw-1, which miscounts the words of at least %d of its references: "
            "their costs differ from those by today's rule.",
            *(run.id, differing),
        )
    script = unspaced_script(Pair.parse(run.settings.pair).target, references)
    return script if script == "letters" else run.provenance.script


def _warn_of_other_words(effort: EffortModel, store: Store, run: Run) -> None:
    """Seconds for each phrase of Thai say nothing of the seconds for each letter."""
    fitted = effort.fitted_on.get("words")
    if effort.version > 1 or {fitted, run.words.name} != {RAW.name, RAW_1.name}:
        return
    texts = [text for one in store.segments(run.id, most=SCRIPT_SAMPLE) for text in (one.source, one.reference)]
    if 10 * sum(not raw_rules_agree(text) for text in texts) > len(texts):  # a stray soft hyphen changes little
        log.warning(
            "The model of effort counts words by the rule %s, and run %d by %s, which differ on this text: "
            "its predicted seconds are wrong until model and run share a rule.",
            *(fitted, run.id, run.words.name),
        )


def _entries(store: Store, runs: Sequence[Run]) -> list[Entry]:
    entries = []
    seen: Counter[tuple[str, int | None]] = Counter()
    for run in runs:
        for arm in store.arms(run.id):
            label = f"{arm.system} (run {run.id})" if len(runs) > 1 else arm.system
            label += f" ({origin})" if (origin := run.settings.origin) else ""
            label += f" ({arm.context})" if arm.context else ""
            seen[label, arm.constraints] += 1
            copy = seen[label, arm.constraints]
            entries.append(Entry(run.id, arm, f"{label} #{copy}" if copy > 1 else label, origin))
    return entries
