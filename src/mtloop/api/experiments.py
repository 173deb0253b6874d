"""The three experiments. Their settings are the options of the commands of the same names."""

import logging
from collections.abc import Sequence
from typing import Any

from mtloop.api.choosing import Choice, Systems, choose
from mtloop.harness import moses
from mtloop.harness.corpus import Segment, Text, name_of, read_segments
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.runner import carry_out
from mtloop.harness.experiments.settings import Experiment, Settings
from mtloop.harness.pair import Pair
from mtloop.harness.reports.comparison import Comparison, check_baseline
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, check_usable
from mtloop.harness.store.runs import Store
from mtloop.studies.reporting import report_of

_TAKEN_ONLY_BY = {
    "editor": ("simulate",),
    "rounds": ("simulate",),
    "keep": ("replay",),
    "draft": ("simulate", "replay"),
}

log = logging.getLogger(__name__)


def constraints(systems: Systems, source: Text, reference: Text, **settings: Any) -> Report:
    """One round, with 0 to 5 random stretches of the reference kept."""
    return _experiment("constraints", systems, source, reference, **settings)


def simulate(systems: Systems, source: Text, reference: Text, **settings: Any) -> Report:
    """Whole dialogues with a simulated editor, who ends with the reference."""
    return _experiment("simulate", systems, source, reference, **settings)


def replay(systems: Systems, source: Text, reference: Text, *, draft: Text, **settings: Any) -> Report:
    """One round, from real drafts and their post-edits."""
    if draft is None:
        raise InputError("A replay needs drafts: give --draft.")
    return _experiment("replay", systems, source, reference, draft=draft, **settings)


def _experiment(
    experiment: Experiment,
    systems: Systems,
    source: Text,
    reference: Text,
    /,
    draft: Text | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
    **given: Any,
) -> Report:
    """All that can be refused is refused before a model loads, or at the latest before the run is stored."""
    for key in {*given, *([] if draft is None else ["draft"])}:
        if experiment not in _TAKEN_ONLY_BY.get(key, (experiment,)):
            raise InputError(f"{experiment} has no setting {key}: leave it out.")
    choices = _with_draft_row(choose(systems), has_drafts=draft is not None)
    labels = [choice.label for choice in choices]
    names = {"source": name_of(source, "source"), "reference": name_of(reference, "reference")}
    names |= {} if draft is None else {"draft": name_of(draft, "draft")}
    settings = Settings.of(
        **given | names | {"experiment": experiment, "systems": labels, "named": [one.text for one in choices]}
    )
    check_baseline(settings.baseline, labels)
    segments = read_segments(source, reference, draft, settings.encoding, settings.limit)
    check_usable(db)
    loaded = [(choice.label, choice.load(Pair.parse(settings.pair), settings.device)) for choice in choices]
    _warn_of_odd_text(segments, settings)
    with Store(db, create=True) as store:
        run = store.run(carry_out(store, settings, loaded, segments, resume))
        return report_of(Comparison(store, [run], **settings.reporting()))


def _with_draft_row(choices: list[Choice], has_drafts: bool) -> list[Choice]:
    if not has_drafts:
        if needy := [choice.label for choice in choices if choice.uses == "draft"]:
            raise InputError(f"The system {needy[0]} works on drafts: give --draft to replay or simulate.")
        return choices
    draft = Choice.of("draft")
    return choices if any(choice.is_kind_of(draft) for choice in choices) else [*choices, draft]


def _warn_of_odd_text(segments: Sequence[Segment], settings: Settings) -> None:
    if not settings.tokenized:
        moses.warn_if_tokenized([segment.reference for segment in segments], settings.reference)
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
