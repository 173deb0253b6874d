"""Finds the stored run that a command goes on with."""

import logging
from collections.abc import Sequence

from mtloop.harness.core.dialogue import Segment, data_hash
from mtloop.harness.core.errors import InputError
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.runs import Arm, Run, Store

log = logging.getLogger(__name__)


def run_to_resume(store: Store, settings: Settings, arms: Sequence[Arm], segments: Sequence[Segment]) -> Run | None:
    digest = data_hash(segments)
    on_this_data = [
        run
        for run in store.runs()
        if run.experiment == settings.experiment and run.provenance.get("data_sha256") == digest
    ]
    alike = [run for run in on_this_data if not _differences(run, settings)]
    if not alike:
        latest = max(on_this_data, key=lambda run: run.id, default=None)
        hint = f" Run {latest.id} differs in: {', '.join(_differences(latest, settings))}." if latest else ""
        log.warning("No stored run has these settings and this data, so a new one begins.%s", hint)
        return None
    run = max(alike, key=lambda run: (run.finished is None, run.id))
    # Workers have fewer threads or other machines, and no time of theirs is kept.
    any_device = settings.has_workers or Settings.of(**run.settings).has_workers
    for stored, arm in zip(store.arms(run.id), arms, strict=False):
        if not stored.is_same_system(arm, any_device):
            raise InputError(
                f"The model or device of {stored.system} has changed since run {run.id} began: "
                "restore it, or leave out --resume."
            )
    return run


def _differences(run: Run, settings: Settings) -> list[str]:
    stored = Settings.of(**run.settings).deciding()
    return [key for key, value in settings.deciding().items() if stored[key] != value]
