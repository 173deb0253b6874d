"""The command that repeats a run."""

import shlex

from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.records import Run

_NO_OPTIONS = {"experiment", "systems", "named", "columns"}


def command_for(run: Run) -> str | None:
    """None if a system or a text was given as a Python object."""
    if run.experiment == "study":
        return shlex.join(["mtloop", "study", "create", run.settings["source"]])
    settings = Settings.of(**run.settings)
    named = [name for name in settings.named if name is not None]
    if len(named) < len(settings.systems) or any(
        run.settings[role] == f"the {role}" for role in ("source", "reference", "draft")
    ):
        return None
    words = ["mtloop", settings.experiment, *(word for name in named for word in ("--system", name))]
    words += [word for role, column in settings.columns.items() for word in ("--column", f"{role}={column}")]
    in_data = {role for role in ("source", "reference", "draft") if run.settings[role] == settings.data}
    for key, value in settings.model_dump(exclude=_NO_OPTIONS | in_data, exclude_defaults=True).items():
        words += [f"--{key.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)
