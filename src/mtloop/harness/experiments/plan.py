"""An experiment from its settings to its report. All that can be refused is refused before the run is stored."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, cast

from mtloop.harness.core.errors import InputError, require, require_unix
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import System, expect_segments
from mtloop.harness.core.tokenization import warn_if_tokenized
from mtloop.harness.core.words import word_rule
from mtloop.harness.data import testset
from mtloop.harness.data.aids.files import Entries, read_glossary, read_memory
from mtloop.harness.data.outputs import Lines, Outputs, find_outputs, read_outputs
from mtloop.harness.data.testset import Columns, Data, References, TestSet, Text, name_of
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.aids import RunAids
from mtloop.harness.experiments.automatic import AutomaticExperiment
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.runner import Executor, LocalSystems, carry_out
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.trial import carry_out_at_best, ways_of
from mtloop.harness.experiments.workers.pool import started
from mtloop.harness.experiments.workers.worker import Job, packed
from mtloop.harness.measures.costs import DEFAULT_COST, CostChoice
from mtloop.harness.measures.scores import SCRIPT_SAMPLE, Scoring, unspaced_script
from mtloop.harness.plugins.scorers import Metrics
from mtloop.harness.plugins.systems import Systems, SystemSpec
from mtloop.harness.reports.comparison import check_baseline
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, check_usable
from mtloop.harness.store.runs import Arm, Store

NOT_SHARED = ("editor", "rounds", "keep", "draft", "outputs")  # each experiment says which of these settings it takes
_SAMPLED = 5000  # the references that tell whether the text is tokenized

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """An experiment that has been checked as far as can be without loading a model."""

    experiment: AutomaticExperiment[Any]
    settings: Settings
    systems: list[SystemSpec]
    editor: EditorSpec | None
    measures: OwnMeasures
    data: TestSet
    db: Location = field(repr=False)  # it may hold a password
    resume: bool
    aids: RunAids

    def carry_out(self) -> Report:
        settings, segments = self.settings, self.data.segments
        with ExitStack() as closing, ExitStack() as working:
            executor = self._workers(working) if settings.has_workers else self._here(working)
            for _, (arm, *_) in groupby(executor.arms, lambda arm: (arm.system, arm.uses)):  # each system once
                self._check(arm)
            self._warn_of_odd_text()
            if opening := self.experiment.opening(settings, len(segments)):
                log.info("%s", opening)
            if self.aids.in_order and settings.batch > 1:
                log.info("With --learn or --context segments go one at a time, so --batch makes nothing faster.")
            store = closing.enter_context(Store(self.db, create=True))
            words = word_rule(settings.tokenized, settings.keeps_tags)
            provenance = self.measures.noted_in(provenance_of(segments, settings.languages, words))
            provenance = self.aids.noted_in(provenance, segments, settings.memory)
            if self.experiment.chooses_editors:
                ways = ways_of(self.experiment, settings, self.editor, executor.arms)
                run = carry_out_at_best(store, settings, provenance, executor, ways, segments, self.resume, self.aids)
            else:
                run = carry_out(store, settings, provenance, executor, segments, self.resume, self.aids)
            working.close()  # scoring needs no system
            return self.experiment.report(self.measures.applied_to(store, run, self.experiment, settings.reporting()))

    def _here(self, closing: ExitStack) -> Executor:
        systems = [(spec.label, self._load(spec, closing)) for spec in self.systems]
        return LocalSystems(self.experiment, self.settings, systems, self.editor)

    def _workers(self, closing: ExitStack) -> Executor:
        systems = [one.text or packed(one.label, cast(System, one.given)) for one in self.systems]
        editor = packed(self.editor.label, self.editor.editor) if self.editor and not self.editor.text else None
        return closing.enter_context(
            started(Job(self.experiment, self.settings, systems, self.data.extent, os.getcwd(), editor))
        )

    def _load(self, spec: SystemSpec, closing: ExitStack) -> System:
        settings = self.settings
        system = closing.enter_context(spec.loaded(settings.languages, settings.device, settings.numerics))
        expect_segments(system, *self.data.extent)
        return system

    def _check(self, arm: Arm) -> None:
        if arm.uses == "draft" and self.data.lacks_drafts:  # an object may say so only once it is made
            raise InputError(f"The system {arm.system} works on drafts: give --draft to replay or simulate.")
        if self.settings.data and not os.path.exists(self.settings.data):
            from mtloop.harness.data.named_sets import seen_in_training

            if seen := seen_in_training(self.settings.data, self.settings.languages, arm.provenance):
                log.warning("%s", seen)

    def _warn_of_odd_text(self) -> None:
        segments, settings = self.data.segments, self.settings
        if not settings.tokenized:
            sample = segments[:: len(segments) // _SAMPLED + 1]
            warn_if_tokenized([segment.reference for segment in sample], settings.reference)
        if empty := [segment.position + 1 for segment in segments if not segment.source]:
            log.warning(
                "%s has empty lines (%d, the first is line %d): they are scored, but sent to no system.",
                *(settings.source, len(empty), empty[0]),
            )
        if empty := [segment.position + 1 for segment in segments if segment.source and not segment.reference]:
            log.warning(
                "%s has empty lines where the source has text (%d, the first is line %d): check that the files align.",
                *(settings.reference, len(empty), empty[0]),
            )


def plan(
    experiment: AutomaticExperiment[Any],
    /,
    systems: Systems,
    source: Text | None = None,
    reference: References | None = None,
    draft: Text | None = None,
    data: Data | None = None,
    columns: Columns | None = None,
    cost: CostChoice | None = None,
    metrics: Metrics = (),
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
    outputs: Outputs | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    **others: Any,
) -> Plan:
    """`others` are fields of `Settings`."""
    for key in (*others, *([] if draft is None else ["draft"]), *([] if outputs is None else ["outputs"])):
        if key in NOT_SHARED and key not in experiment.own_settings:
            raise no_such_setting(experiment.name, key)
    given: Json = {"cost": DEFAULT_COST, **experiment.defaults, **others}
    if given.get("ter", "sacrebleu") is None:
        metrics, given["ter"] = without_ter(metrics)
    specs, measures = SystemSpec.each(systems), OwnMeasures(given["cost"] if cost is None else cost, metrics)
    files = find_outputs(
        outputs, [source, data, *testset.reference_sides(() if reference is None else reference).values()]
    )
    if "outputs" in experiment.own_settings and not specs and not files:
        raise InputError("There is nothing to compare: give --outputs FILE…, --system SYSTEM, or both.")
    editor = experiment.editor_of(given.get("editor", "oracle")) if "editor" in experiment.own_settings else None
    if editor:
        given |= editor.settings(given.get("rounds"))
    elif given.pop("rounds", None) is not None:
        raise InputError("Each way of working has its own rounds: give --editor too, or leave out --rounds.")
    given |= testset.names_of(data, columns, source=source, reference=reference)
    given |= {"experiment": experiment.name, "cost": measures.cost.name}
    for role, entries in (("glossary", glossary), ("memory", memory)):
        given[role] = None if entries is None else name_of(cast(Text, entries), role)
    reading = Settings.of(**given | {"systems": [*(spec.label for spec in specs), *(one.name for one in files)]})
    if data is None:
        assert source is not None
        assert reference is not None
        found = testset.read_texts(source, reference, draft, reading.encoding, reading.limit, reading.keeps_tags)
    else:
        found = testset.read_data(
            data, columns or (), draft, reading.languages, reading.encoding, reading.limit, reading.keeps_tags
        )
    for file, lines in zip(files, read_outputs(files, reading.encoding, found, reading.languages), strict=True):
        specs.append(SystemSpec(file.name, lines, file.as_system(reading.encoding)))
    specs = [with_placeholders(spec, found, reading.languages) for spec in specs] if reading.keeps_tags else specs
    if "draft" not in experiment.own_settings or found.lacks_drafts:
        _refuse_missing_drafts(experiment, specs, found)
        found = found.less_drafts()
    else:
        given["draft"] = given["data"] if draft is None else name_of(draft, "draft")
        specs = _with_draft_row(specs) if experiment.adds_draft_row else specs
    given |= {"systems": [one.label for one in specs], "named": [one.text for one in specs]}
    settings = Settings.of(**given | {"tokenized": reading.tokenized or found.tokenized})
    check_baseline(settings.baseline, settings.systems)
    if settings.ter == "pyter3":
        script = unspaced_script(settings.languages.target, [one.reference for one in found.segments[:SCRIPT_SAMPLE]])
        Scoring(settings.tokenized, script).refuse_long_for_pyter((one, ()) for one in found.segments)
    if settings.ray is not None:
        require("ray", "ray")
    elif settings.has_workers:
        require_unix("--workers", "leave it out")
    check_usable(db)
    if memory is None and not settings.learn:
        for spec in (one for one in specs if getattr(one.kind, "needs_matches", False)):
            log.warning("The system %s has no memory to draw on: give --memory, --learn or both.", spec.label)
    aids = RunAids(
        read_glossary(glossary, settings.languages, settings.encoding),
        read_memory(memory, settings.languages, settings.encoding, settings.keeps_tags),
        settings.context,
        settings.learn,
    )
    return Plan(experiment, settings, specs, editor, measures, found, db, resume, aids)


def with_placeholders(spec: SystemSpec, found: TestSet, pair: Pair) -> SystemSpec:
    """A file of outputs has its tags as the data writes them. Workers get it as an object, as it is numbered here."""
    if not (isinstance(spec.kind, type) and issubclass(spec.kind, Lines)):
        return spec
    system = cast(Lines, spec.load(pair, "cpu"))
    expect_segments(system, *found.extent)
    system.lines = found.with_placeholders(system.lines)
    return SystemSpec(spec.label, system)


def without_ter(metrics: Metrics) -> tuple[Metrics, str | None]:
    """The other metrics, and the library for TER if it was among them."""
    listed = list(metrics) if isinstance(metrics, list | tuple) else [metrics]
    others = [one for one in listed if not (isinstance(one, str) and one.strip().lower() == "ter")]
    return cast(Metrics, others), "sacrebleu" if len(others) < len(listed) else None


def no_such_setting(experiment: str, key: str) -> InputError:
    return InputError(f"{experiment} has no setting {key}: leave it out.")


def _refuse_missing_drafts(experiment: AutomaticExperiment[Any], specs: list[SystemSpec], found: TestSet) -> None:
    first = next(found.without_draft(), None)
    mixed = first and any(segment.draft is not None for segment in found.segments)
    some = f", and segment {first.position + 1} has none" if first and mixed else ""
    if experiment.needs_drafts:
        raise InputError(f"A {experiment.name} needs drafts{some}: give --draft.")
    if needy := [spec.label for spec in specs if spec.uses == "draft"]:
        raise InputError(f"The system {needy[0]} works on drafts{some}: give --draft to replay or simulate.")


def _with_draft_row(specs: list[SystemSpec]) -> list[SystemSpec]:
    draft = SystemSpec.of("draft")
    return specs if any(spec.kind is draft.kind for spec in specs) else [*specs, draft]
