"""A whole comparison from a TOML file: models to train, if any, then runs, and then checks of the forecast."""

import contextlib
import os
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, TypeGuard

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import expect_segments
from mtloop.harness.data.config import read_toml
from mtloop.harness.experiments.automatic import AutomaticExperiment
from mtloop.harness.experiments.compare import Compare
from mtloop.harness.experiments.complete import Complete
from mtloop.harness.experiments.constraints import Constraints
from mtloop.harness.experiments.plan import Plan, plan
from mtloop.harness.experiments.replay import Replay
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE
from mtloop.harness.store.runs import Store

AUTOMATIC: tuple[AutomaticExperiment[Any], ...] = (Constraints(), Simulate(), Replay(), Compare(), Complete())
_OTHER_SPELLINGS = {"system": "systems", "column": "columns", "metric": "metrics"}
_NOT_EXPANDED = ("name", "columns")
_PATHS = ("source", "reference", "draft", "data", "db", "shortlist", "glossary", "memory")
_WAYS_TO_GIVE_TEXT = ({"data"}, {"source", "reference"})

# From [[timed]] and [[checks]], a folder for fitted rates, the database and the seed, to the work that they ask for.
PlanChecks = Callable[[list[Json], list[Json], Path, str, Any], Callable[[], Sequence[Report]]]


def reports_of(
    file: Path, models: Path, changes: Json, train: Callable[..., object], plan_checks: PlanChecks
) -> Iterator[Report]:
    """Every run is checked before any work begins. `train` is `mtloop.train`."""
    shared = _keys_tidied(read_toml(file, "experiment"), file)
    trainings, runs, timed, checks = (_tables(shared, key, file) for key in ("train", "runs", "timed", "checks"))
    folder = models.absolute() / file.stem
    folders = {str(one.get("name")): str(folder / str(one.get("name"))) for one in trainings}
    is_one_run = not (timed or checks) or bool(shared.keys() - {"db", "seed"})
    variables = os.environ | folders
    changes = _found_from_here(changes)
    if "db" in changes or "db" not in shared:
        changes = changes | {"db": _from_here(os.fspath(changes.get("db", DEFAULT_DATABASE)))}
    beside_it = contextlib.chdir(file.parent.absolute())  # systems name files too
    plans = []
    with beside_it:
        for number, own in enumerate(runs or [{}] * is_one_run, 1):
            with _naming(file, place := f"run {number}" if runs else ""):
                settings = _overlaid(_expanded(_overlaid(shared, own), variables), changes)
                plans.append((place, own.get("name", shared.get("name")), _plan(settings)))
        with _naming(file, ""):
            checking = _checking(timed, checks, shared | changes, folder, variables, plan_checks)
        for number, training in enumerate(trainings, 1):
            with _naming(file, f"training {number}"):
                _check_training(training, trainings[: number - 1])
                trainings[number - 1] = _expanded(training, variables)
        for training in trainings:
            with _naming(file, f"training {training['name']}"):
                # One that is finished, with these settings and this text, is not repeated.
                recipe = {"device": (shared | changes).get("device", "auto")} | training
                train(recipe.pop("kind"), folders[recipe.pop("name")], resume=True, **recipe)
    for place, name, ready in plans:
        with beside_it, _naming(file, place):
            report = ready.carry_out()
            if name and report.run:
                with Store(ready.db) as store:
                    store.name_run(report.run, str(name))
        yield report
    with beside_it, _naming(file, ""):
        reports = checking()
    yield from reports


def _checking(
    timed: list[Json], checks: list[Json], settings: Json, folder: Path, variables: Mapping[str, str], plan: PlanChecks
) -> Callable[[], Sequence[Report]]:
    if not (timed or checks):
        return list
    if not isinstance(db := _expanded(settings["db"], variables), str):
        raise InputError("Give db as one path, in quotes.")
    return plan(_expanded(timed, variables), checks, folder, _from_here(db), settings.get("seed", 0))


def _plan(settings: Json) -> Plan:
    settings = {key: value for key, value in settings.items() if key != "name"}
    named, systems = settings.pop("experiment", None), settings.pop("systems", None)
    if not (experiment := next((one for one in AUTOMATIC if one.name == named), None)):
        found = "" if named is None else f", and not {named!r:.40}"
        raise InputError(f"Set experiment to one of {', '.join(one.name for one in AUTOMATIC)}{found}.")
    if not systems and not settings.get("outputs"):
        raise InputError('Name the systems, as in systems = ["transformer", "bitiimt"].')
    if not isinstance(settings.get("resume", False), bool):
        raise InputError("Give resume as true or false, without quotes.")
    for key, field in Settings.model_fields.items():
        if isinstance(settings.get(key), bool) and field.annotation is not bool:  # true would be read as 1
            raise InputError(f"The setting {key} is not a switch: give it a value other than true or false.")
    for key in _PATHS:
        if not isinstance(settings.get(key, ""), str) and not (key == "reference" and _is_path_list(settings[key])):
            raise InputError(f"Give {key} as one path, in quotes.")
    ready = plan(experiment, systems or (), **_found_from_here(settings))
    _check_outputs(ready)
    return ready


def _overlaid(defaults: Json, own: Json) -> Json:
    """A test set that is given in one way replaces a default that is given in the other, with its drafts."""
    crossed = any(one <= defaults.keys() and other <= own.keys() for one, other in permutations(_WAYS_TO_GIVE_TEXT))
    replaced = ("source", "reference", "draft", "data", "columns") if crossed else ()
    return {key: value for key, value in defaults.items() if key not in replaced} | own


def _found_from_here(settings: Json) -> Json:
    """What names no file stays as it is, as it may be a named set or a URL."""
    paths = {key: os.fspath(one) for key in _PATHS if isinstance(one := settings.get(key), str | os.PathLike)}
    found: Json = {key: _if_found(one) for key, one in paths.items()}
    if _is_path_list(references := settings.get("reference")):  # as strings, they would be taken for lines
        found["reference"] = [Path(_if_found(os.fspath(one))) for one in references]
    return settings | found


def _if_found(path: str) -> str:
    return _absolute(path) if path and os.path.exists(_absolute(path)) else path


def _is_path_list(given: object) -> TypeGuard[list[str | os.PathLike[str]]]:
    return isinstance(given, list) and bool(given) and all(isinstance(one, str | os.PathLike) for one in given)


def _check_outputs(ready: Plan) -> None:
    """Unlike a model, text made elsewhere loads at once, so a wrong file need not wait for the runs before it."""
    for spec in ready.systems:
        if isinstance(spec.given, NamedSystem) and hasattr(spec.kind, "expect_segments"):
            with spec.loaded(ready.settings.languages, ready.settings.device) as system:
                expect_segments(system, *ready.data.extent)


def _check_training(training: Json, earlier: list[Json]) -> None:
    name = training.get("name")
    if not isinstance(name, str) or not name.isidentifier() or not name.isascii():
        raise InputError("Give it a name of letters, digits and _, by which systems find its model as $name.")
    if any(other["name"] == name for other in earlier):
        raise InputError(f"The name {name} is taken: give each training its own.")
    if "kind" not in training or {"output", "resume"} & training.keys():
        raise InputError("Give it a kind, and neither output nor resume: its folder is in --models.")


def _tables(written: Json, key: str, file: Path) -> list[Json]:
    tables = written.pop(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{file} has a wrong {key}: write each entry under [[{key}]].")
    return [_keys_tidied(table, file) for table in tables]


def _keys_tidied(table: Json, file: Path) -> Json:
    """Keys are the commands' options, and may be spelled as there."""
    tidy = {_OTHER_SPELLINGS.get(name := key.lower().replace("-", "_"), name): value for key, value in table.items()}
    if len(tidy) < len(table):
        raise InputError(f"In {file}, one of the keys {', '.join(table)} is given in two spellings: keep one.")
    return tidy


def _expanded(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: one if key in _NOT_EXPANDED else _expanded(one, variables) for key, one in value.items()}
    if isinstance(value, list):
        return [_expanded(one, variables) for one in value]
    if not isinstance(value, str):
        return value
    template = string.Template(value)
    if unset := [name for name in template.get_identifiers() if name not in variables]:
        raise InputError(f"${unset[0]} is not set: export it, or write $$ for a dollar sign.")
    return template.safe_substitute(variables)


def _from_here(db: str) -> str:
    return db if "://" in db and not db.startswith("sqlite:///") else _absolute(db.removeprefix("sqlite:///"))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


@contextlib.contextmanager
def _naming(file: Path, place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {file}{place and f', {place}'}: {error}") from None
