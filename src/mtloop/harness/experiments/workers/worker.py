"""A worker: what it is told when it starts, what it does with that, and what it replies."""

import json
import os
import pickle
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import System, close, expect_segments
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.automatic import AutomaticExperiment
from mtloop.harness.experiments.runner import LocalSystems, Task
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.harness.store.runs import Arm


@dataclass(frozen=True)
class Job:
    """All that a worker needs to load a run's systems and editor."""

    experiment: AutomaticExperiment[Any]
    settings: Settings
    systems: Sequence[str | bytes]  # each by name, or pickled
    extent: tuple[int, int, Sequence[int]]  # see TestSet.extent
    folder: str  # that relative paths start from
    editor: bytes | None = None  # pickled, if the settings cannot name it


@dataclass(frozen=True)
class Ready:
    """The reply to a job."""

    arms: list[Arm]
    version: str  # of mtloop


@dataclass(frozen=True)
class Crash:
    """Stands for the reply of a worker that has died."""

    reason: str


Reply = Ready | InputError | list[Dialogue] | Crash


def packed(label: str, system: object) -> bytes:
    try:
        return pickle.dumps(system)
    except Exception as error:  # an object's own code may raise anything
        raise _cannot_travel(label, error) from None


class Worker:
    """It returns an InputError and does not raise it, so that the message reaches the user as it is."""

    def __init__(self) -> None:
        self._closing = ExitStack()

    def load(self, job: Job) -> Ready | InputError:
        with suppress(OSError):  # another machine may lack it, and need nothing from it
            os.chdir(job.folder)
        try:
            given = zip(job.settings.systems, job.systems, strict=True)
            systems = [(label, self._system(job, label, one)) for label, one in given]
            self._systems = LocalSystems(job.experiment, job.settings, systems, _editor(job))
        except InputError as error:
            return InputError(str(error))
        return Ready([_as_stored(arm) for arm in self._systems.arms], version("mtloop"))

    def carry_out(self, task: Task) -> list[Dialogue] | InputError:
        try:
            return self._systems.dialogues(task)
        except InputError as error:  # a faulty editor
            return InputError(str(error))

    def close(self) -> None:
        self._closing.close()

    def _system(self, job: Job, label: str, given: str | bytes) -> System:
        settings = job.settings
        if isinstance(given, str):
            system = NamedSystem.parse(given).load(settings.languages, settings.device, settings.numerics)
            self._closing.callback(close, system)
        else:  # it is not closed: what a copy refers to is the caller's
            system = _unpacked(label, given)
        expect_segments(system, *job.extent)
        return system


def _editor(job: Job) -> EditorSpec | None:
    name = job.settings.editor
    editor = job.experiment.editor_of(name if job.editor is None else _unpacked(name, job.editor))
    if editor and editor.provenance != job.settings.editor_provenance:
        raise InputError(f"A worker loaded another version of the editor {name}: give each the same files.")
    return editor


def _unpacked(label: str, pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)
    except Exception as error:
        raise _cannot_travel(label, error) from None


def _as_stored(arm: Arm) -> Arm:
    return replace(arm, provenance=json.loads(json.dumps(arm.provenance, default=repr)))


def _cannot_travel(label: str, error: Exception) -> InputError:
    said = " ".join(str(error).split())[:200]
    return InputError(f"The object {label} cannot be copied to workers ({said}): name it as FILE.py:Class instead.")
