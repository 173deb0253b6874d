"""The command that repeats a run."""

import shlex

from mtloop.harness.experiments.resending import settings_of
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.runs import Run

_NO_OPTIONS = {"experiment", "systems", "named", "columns"}


def command_for(run: Run) -> str | None:
    """None if a system or a text was given as a Python object."""
    if run.experiment == "study":
        return shlex.join(["mtloop", "study", "create", run.settings["source"]])
    if run.experiment == "import":
        return _import_command(run)
    from_run = run.settings.get("from_run")
    settings = settings_of(run) if from_run else Settings.of(**run.settings)
    named = [name for name in settings.named if name is not None]
    if len(named) < len(settings.systems) or any(
        run.settings[role] == f"the {role}" for role in ("source", "reference", "draft")
    ):
        return None
    words = ["mtloop", settings.experiment, *(word for name in named for word in ("--system", name))]
    words += [word for role, column in settings.columns.items() for word in ("--column", f"{role}={column}")]
    words += ["--from-run", str(from_run)] if from_run else []
    in_data = {role for role in ("source", "reference", "draft") if from_run or run.settings[role] == settings.data}
    for key, value in settings.model_dump(exclude=_NO_OPTIONS | in_data, exclude_defaults=True).items():
        words += [f"--{key.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)


def _import_command(run: Run) -> str | None:
    settings = run.settings
    if any(settings[role] == f"the {role}" for role in ("source", "reference")):
        return None
    options = [word for key in ("source", "reference", "pair", "cost") for word in (f"--{key}", settings[key])]
    options += ["--editor", *settings["editors"]] if len(settings["editors"]) == 1 else []
    return shlex.join(["mtloop", "import", "imtlab", *settings["files"], *options])
