"""An experiment from its settings to its report. All that can be refused is refused before the run is stored."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, cast

from mtloop.harness.core import errors, tokenization
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import System, expect_segments
from mtloop.harness.data import testset
from mtloop.harness.data.testset import Columns, Data, TestSet, Text, name_of
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.field import Field
from mtloop.harness.experiments.runner import carry_out
from mtloop.harness.experiments.settings import Experiment, Settings
from mtloop.harness.experiments.tasks import Team
from mtloop.harness.experiments.workers.pool import started
from mtloop.harness.experiments.workers.worker import Job, packed
from mtloop.harness.plugins.systems import Choice, Systems, choose
from mtloop.harness.reports.comparison import Comparison, check_baseline
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, check_usable
from mtloop.harness.store.runs import Arm, Store
from mtloop.studies.reporting import report_of

_TAKEN_ONLY_BY = {
    "editor": ("simulate",),
    "rounds": ("simulate",),
    "keep": ("replay",),
    "draft": ("simulate", "replay"),
}
_SAMPLED = 5000  # the references that tell whether the text is tokenized

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """An experiment that has been checked as far as can be without loading a model."""

    settings: Settings
    choices: list[Choice]
    data: TestSet
    db: Location = field(repr=False)  # it may hold a password
    resume: bool
    editor: EditorSpec | None = None

    def carry_out(self) -> Report:
        settings = self.settings
        with ExitStack() as closing, ExitStack() as working:
            team = self._workers(working) if settings.has_workers else self._here(working)
            for arm in team.arms:
                if not arm.constraints:  # each system once
                    self._check(arm)
            self._warn_of_odd_text()
            store = closing.enter_context(Store(self.db, create=True))
            run = store.run(carry_out(store, settings, team, self.data.segments, self.resume))
            working.close()  # scoring needs no system
            return report_of(Comparison(store, [run], **settings.reporting()))

    def _here(self, closing: ExitStack) -> Team:
        return Field(
            self.settings, [(choice.label, self._load(choice, closing)) for choice in self.choices], self.editor
        )

    def _workers(self, closing: ExitStack) -> Team:
        systems = [one.text or packed(one.label, cast(System, one.given)) for one in self.choices]
        counts = len(self.data.segments), self.data.total
        editor = packed(self.editor.label, self.editor.editor) if self.editor and not self.editor.text else None
        return closing.enter_context(started(Job(self.settings, systems, counts, os.getcwd(), editor)))

    def _load(self, choice: Choice, closing: ExitStack) -> System:
        pair = Pair.parse(self.settings.pair)
        system = closing.enter_context(choice.loaded(pair, self.settings.device, self.settings.numerics))
        expect_segments(system, len(self.data.segments), self.data.total)
        return system

    def _check(self, arm: Arm) -> None:
        if arm.uses == "draft" and self.data.lacks_drafts:  # an object may say so only once it is made
            raise InputError(f"The system {arm.system} works on drafts: give --draft to replay or simulate.")
        if self.settings.data and not os.path.exists(self.settings.data):
            from mtloop.harness.data.named_sets import seen_in_training

            if seen := seen_in_training(self.settings.data, Pair.parse(self.settings.pair), arm.provenance):
                log.warning("%s", seen)

    def _warn_of_odd_text(self) -> None:
        segments, settings = self.data.segments, self.settings
        if not settings.tokenized:
            sample = segments[:: len(segments) // _SAMPLED + 1]
            tokenization.warn_if_tokenized([segment.reference for segment in sample], settings.reference)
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
    experiment: Experiment,
    systems: Systems,
    source: Text | None,
    reference: Text | None,
    /,
    draft: Text | None = None,
    data: Data | None = None,
    columns: Columns | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
    **given: Any,
) -> Plan:
    for key in {*given, *([] if draft is None else ["draft"])}:
        if experiment not in _TAKEN_ONLY_BY.get(key, (experiment,)):
            raise InputError(f"{experiment} has no setting {key}: leave it out.")
    choices = choose(systems)
    editor = EditorSpec(given.get("editor", "oracle")) if experiment == "simulate" else None
    given |= editor.settings(given.get("rounds")) if editor else {}
    given |= testset.names_of(data, columns, source=source, reference=reference) | {"experiment": experiment}
    reading = Settings.of(**given | {"systems": [choice.label for choice in choices]})
    if data is None:
        assert source is not None
        assert reference is not None
        found = testset.read_texts(source, reference, draft, reading.encoding, reading.limit)
    else:
        found = testset.read_data(data, columns or (), draft, Pair.parse(reading.pair), reading.encoding, reading.limit)
    if experiment == "constraints" or found.lacks_drafts:
        _refuse_missing_drafts(experiment, choices, found)
        found = found.less_drafts()
    else:
        given["draft"] = given["data"] if draft is None else name_of(draft, "draft")
        choices = _with_draft_row(choices)
    given |= {"systems": [one.label for one in choices], "named": [one.text for one in choices]}
    settings = Settings.of(**given | {"tokenized": reading.tokenized or found.tokenized})
    check_baseline(settings.baseline, settings.systems)
    if settings.ray is not None:
        errors.require("ray", "ray")
    check_usable(db)
    return Plan(settings, choices, found, db, resume, editor)


def _refuse_missing_drafts(experiment: Experiment, choices: list[Choice], found: TestSet) -> None:
    first = next(found.without_draft(), None)
    mixed = first and any(segment.draft is not None for segment in found.segments)
    some = f", and segment {first.position + 1} has none" if first and mixed else ""
    if experiment == "replay":
        raise InputError(f"A replay needs drafts{some}: give --draft.")
    if needy := [choice.label for choice in choices if choice.uses == "draft"]:
        raise InputError(f"The system {needy[0]} works on drafts{some}: give --draft to replay or simulate.")


def _with_draft_row(choices: list[Choice]) -> list[Choice]:
    draft = Choice.of("draft")
    return choices if any(choice.is_kind_of(draft) for choice in choices) else [*choices, draft]
