"""`replay --from-run`: sends systems the templates that people made in a stored run.

Each template is a segment whose reference is the text that the person accepted. Only the system's own answer is
stored, timed and charged.
"""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

import numpy as np

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import Dialogue, Segment, accepted_text, data_hash
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.loop import Conversation, ask, scorable, warm_up
from mtloop.harness.core.protocol import Round, System, expect_segments, uses_of
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WORD_RULES
from mtloop.harness.experiments.automatic import GIVEN_WORDS, ROLES, arm_of, command_line
from mtloop.harness.experiments.people import PeopleExperiment
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.runner import Deliver, Task, check_same_systems, hold_dialogues, runs_on
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.plugins.systems import SystemSpec
from mtloop.harness.reports.columns import (
    FAILED,
    GIVEN,
    KEPT,
    SYSTEM,
    cost_phrase,
    effort_columns,
    figure,
    p_value,
    with_interval,
)
from mtloop.harness.reports.comparison import Comparison, Entry, check_baseline
from mtloop.harness.reports.metrics import BLEU, MS_MEDIAN, TER, Metric, cost_metric, mean_of
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report, Results, Row
from mtloop.harness.reports.rounds import Rounds, RoundsBySentence
from mtloop.harness.reports.tables import AnyTable, Column, Table, number
from mtloop.harness.store.runs import Arm, Provenance, Run, Store

_CAVEAT = "These templates come from people who edited towards a given reference, with {origin}'s own models."
_EXACT = Metric(
    key="exact",
    label="Exact",
    values=lambda rounds: mean_of(1.0 * (rounds.of_last_responses(rounds.comparison.scores["ter"])[:, 0] == 0)),
    unit="share of the answers that need no edit",
    digits=3,
    lower_is_better=False,
)

log = logging.getLogger(__name__)


class TemplatesRow(Row):
    sentences: int


class Templates(PeopleExperiment[TemplatesRow]):
    name = "templates"
    made_by = "replay"
    row_type = TemplatesRow
    headline_key = TER.key

    def carry_out(
        self,
        store: Store,
        origin: Run,
        specs: Sequence[SystemSpec],
        settings: Settings,
        measures: OwnMeasures,
        resume: bool,
    ) -> Report:
        if settings.pair != origin.settings.pair:
            raise InputError(f"Run {origin.id} is of {origin.settings.pair}: leave out --pair.")
        check_baseline(settings.baseline, settings.systems)
        prompts = _prompts_in(store, origin, settings.limit)
        segments = [prompt.segment for prompt in prompts]
        with ExitStack() as loaded:
            systems = [
                (one.label, loaded.enter_context(one.loaded(settings.languages, settings.device, settings.numerics)))
                for one in specs
            ]
            _check_systems(systems, origin, segments)
            if not origin.settings.origin:
                log.warning(
                    "This run copies the participants' texts, and a withdrawal from the study does not reach it."
                )
            provenance = measures.noted_in(_provenance(origin, prompts, settings))
            sender = _Sender(systems, prompts, settings)
            stored = settings.model_dump(mode="json") | {"experiment": self.name, "from_run": origin.id}
            run = self._to_resume(store, settings, provenance, sender.arms) if resume else None
            run = run or store.add_run(stored, provenance, sender.arms, segments)
            run = hold_dialogues(store, run, sender, segments, settings.is_timed, unit="template")
        return self.report(measures.applied_to(store, run, self, settings.reporting()))

    def _to_resume(self, store: Store, settings: Settings, provenance: Provenance, arms: Sequence[Arm]) -> Run | None:
        for run in runs_on(store, self.name, provenance):
            if _settings_of(run).deciding() == settings.deciding():
                check_same_systems(store, run, arms)
                return run
        log.warning("No stored run has these settings and these templates, so a new one begins.")
        return None

    def rounds(self, comparison: Comparison, entry: Entry) -> "_RoundsOfTemplates":
        return _RoundsOfTemplates(comparison, entry)

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [*super().metrics(comparison), _EXACT]

    def count(self, row: TemplatesRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        assert isinstance(rounds, _RoundsOfTemplates)
        row.sentences = len(np.unique(rounds.sentences))

    def tables(self, results: Results[TemplatesRow]) -> list[AnyTable]:
        settings, rows, cost = results.settings, results.rows, cost_metric(results.settings)
        counted: Column[Row] = number("Templates", lambda row: row.segments)
        columns = [
            *(SYSTEM, GIVEN, *with_interval(TER, 2), p_value(TER.key, rows), figure(BLEU, 2), figure(_EXACT)),
            *(*with_interval(cost), p_value(cost.key, rows), *effort_columns(results), KEPT, FAILED, figure(MS_MEDIAN)),
            *([] if results.finished else [counted]),
        ]
        templates, sentences = max(row.segments for row in rows), max(row.sentences for row in rows)
        title = f"Run {', '.join(map(str, results.runs))}: {templates} templates that people made"
        title += f" in run {settings.from_run}, on {sentences} sentences"
        title += " that they edited towards a given reference" if results.provenance.caveat else ""
        return [Table(f"{title}, {settings.pair}, {cost_phrase(settings.cost)}", columns, results.sections())]

    def notes(self, results: Results[TemplatesRow]) -> list[str]:
        return [
            "Each answer is scored against the text that the person accepted. Exact is the share that needs no edit.",
            "Cost is what finishing the answer by hand would take. The person's earlier work is not in it.",
            "Intervals and tests resample sentences with all their templates.",
        ]

    def post_editing_cost(self, rounds: Rounds, row: TemplatesRow) -> None:
        """Each first response answers a template, so none stands for plain post-editing."""

    def command(self, run: Run) -> str | None:
        return command_line(run, _settings_of(run), left_out=ROLES, more=["--from-run", str(run.settings.from_run)])


class _RoundsOfTemplates(RoundsBySentence):
    @cached_property
    def sentences(self) -> Floats:
        firsts: dict[str, int] = {}
        stored = self.comparison.store.segments(self.entry.run)
        by_position = [firsts.setdefault(one.source, one.position) for one in stored]
        return np.array([by_position[int(position)] for position in self.segments], float)


@dataclass(frozen=True)
class _Prompt:
    segment: Segment  # its draft is the response that the person revised, if that is known
    template: Template
    history: tuple[Round, ...]


class _Sender:
    """An executor whose dialogues have one round each."""

    def __init__(self, systems: Sequence[tuple[str, System]], prompts: Sequence[_Prompt], settings: Settings) -> None:
        self._systems, self._prompts, self._settings = [system for _, system in systems], prompts, settings
        arms = (arm_of(label, system) for label, system in systems)
        self.arms = [replace(arm, group=GIVEN_WORDS if arm.takes_templates else "") for arm in arms]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        for system in self._systems if self._settings.is_timed else ():
            warm_up(system, self._settings.languages)
        for task in tasks:
            deliver(task, list(self._answered(self._systems[task.arm], task)))

    def _answered(self, system: System, task: Task) -> Iterator[Dialogue]:
        uses, pair, words = uses_of(system), self._settings.languages, WORD_RULES[task.words]
        talks = [Conversation(f"{task.name}-{one.position}", one, pair, uses, words) for one in task.segments]
        requests = [
            replace(talk.request(None), template=talk.as_sent(prompt.template), history=prompt.history)
            for talk, prompt in ((talk, self._prompts[talk.segment.position]) for talk in talks)
        ]
        for talk, request, answer in zip(talks, requests, ask(system, requests), strict=True):
            talk.record(None, request.template, scorable(answer), task.timed)
            yield talk.close("replayed", post_edit(talk.rounds[0].text or "", talk.segment.reference, words))


def _prompts_in(store: Store, run: Run, limit: int | None) -> list[_Prompt]:
    """In the order of their sentences."""
    held = [(dialogue, arm.system) for arm in store.arms(run.id) for dialogue in store.dialogues(arm.id).values()]
    held.sort(key=lambda pair: (pair[0].segment.position, pair[1], pair[0].editor))
    positions, imported = count(), bool(run.settings.origin)
    found = (prompt for dialogue, system in held for prompt in _prompts(dialogue, system, imported, positions))
    if not (chosen := list(islice(found, limit))):
        raise InputError(f"Nobody sent a template in run {run.id}: give --from-run a run in which people did.")
    return chosen


def _prompts(dialogue: Dialogue, system: str, imported: bool, positions: Iterator[int]) -> Iterator[_Prompt]:
    accepted, segment = accepted_text(dialogue), dialogue.segment
    for step, past in enumerate(dialogue.rounds):
        if not (step and past.revision and accepted):
            continue
        # A study cuts a template down for a prefix system. In a log, the prefix is all that the person made.
        if template := past.template if imported else past.revision.template:
            place, shown = f"segment {segment.position + 1}, {system}, round {step}", dialogue.rounds[step - 1].text
            its_segment = Segment(next(positions), segment.source, accepted, shown, place)
            yield _Prompt(its_segment, template, dialogue.rounds[:step])


def _check_systems(systems: Sequence[tuple[str, System]], origin: Run, segments: Sequence[Segment]) -> None:
    for label, system in systems:
        expect_segments(system, len(segments), len(segments))
        if uses_of(system) == "draft" and any(segment.draft is None for segment in segments):
            raise InputError(
                f"The system {label} works on drafts, and run {origin.id} lacks some responses: leave it out."
            )


def _provenance(origin: Run, prompts: Sequence[_Prompt], settings: Settings) -> Provenance:
    segments, templates = [one.segment for one in prompts], json.dumps([one.template.to_wire() for one in prompts])
    # By another rule, a part that a person kept might end inside a word.
    provenance = provenance_of(segments, settings.languages, origin.words)
    provenance.data_sha256 = hashlib.sha256((data_hash(segments) + templates).encode()).hexdigest()
    if origin.settings.origin:
        provenance.caveat = _CAVEAT.format(origin=origin.settings.origin)
    return provenance


def _settings_of(run: Run) -> Settings:
    stored = {key: value for key, value in run.settings.json.items() if key != "from_run"}
    return Settings.of(**stored | {"experiment": Templates.made_by})
