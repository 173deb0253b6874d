"""`replay --from-run`, from its settings to its report."""

import logging
from contextlib import ExitStack
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import expect_segments, uses_of
from mtloop.harness.experiments.made_templates import made_in
from mtloop.harness.experiments.resending import resend
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.plugins.systems import Systems, choose
from mtloop.harness.reports.comparison import Comparison, check_baseline
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.reporting import report_of

_NOT_TAKEN = ("source", "reference", "draft", "data", "columns", "tokenized", "keep", "editor", "rounds", "ray")

log = logging.getLogger(__name__)


def replay_templates(
    systems: Systems, from_run: int | str, db: Location = DEFAULT_DATABASE, resume: bool = False, **given: Any
) -> Report:
    extra = [key for key in _NOT_TAKEN if given.pop(key, None)] + ["workers"] * ((given.get("workers") or 1) != 1)
    if extra:
        raise InputError(f"--from-run does not go with --{extra[0].replace('columns', 'column')}: leave one out.")
    choices = choose(systems)
    with Store(db) as store, ExitStack() as loaded:
        origin = store.run(from_run)
        given |= dict.fromkeys(("source", "reference", "draft"), f"run {origin.id}")
        given |= {"systems": [one.label for one in choices], "named": [one.text for one in choices]}
        settings = Settings.of(**{"pair": origin.settings["pair"]} | given | {"experiment": "replay"})
        if settings.pair != origin.settings["pair"]:
            raise InputError(f"Run {origin.id} is of {origin.settings['pair']}: leave out --pair.")
        check_baseline(settings.baseline, settings.systems)
        made, pair = made_in(store, origin, settings.limit), Pair.parse(settings.pair)
        field = [
            (one.label, loaded.enter_context(one.loaded(pair, settings.device, settings.numerics))) for one in choices
        ]
        for label, system in field:
            expect_segments(system, len(made), len(made))
            if uses_of(system) == "draft" and any(one.segment.draft is None for one in made):
                raise InputError(
                    f"The system {label} works on drafts, and run {origin.id} lacks some responses: leave it out."
                )
        if origin.experiment == "study":
            log.warning("This run copies the participants' texts, and a withdrawal from the study does not reach it.")
        run = store.run(resend(store, origin, made, field, settings, resume))
        loaded.close()  # scoring needs no system
        return report_of(Comparison(store, [run], **settings.reporting()))
