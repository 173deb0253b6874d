"""Fits an editor to people's dialogues, and checks editors against them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import WORD_RULES
from mtloop.harness.data.config import Checked
from mtloop.harness.editors.editor import Editor, EditorSpec
from mtloop.harness.editors.human_like.habits import Habits, HumanLike
from mtloop.harness.editors.human_like.steps import IMTLAB, Logged, fit_habits, mark_of
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.experiments.settings import CostName
from mtloop.harness.reports.editor_check import checked_rows
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Run, Store

log = logging.getLogger(__name__)


class _Checking(Checked):
    cost: CostName = "paper"
    seed: int = Field(default=0, ge=0, lt=2**63)
    draws: int = Field(default=5, ge=1, le=100)


def fit_editor(
    output: str | os.PathLike[str],
    run: int | str | Sequence[int | str],
    *,
    person: str | None = None,
    db: Location = DEFAULT_DATABASE,
) -> dict[str, Any]:
    """Writes a model for human-like:model=FILE, from imported runs or studies."""
    Habits.check_output(Path(output))
    with Store(db) as store:
        runs = list({one.id: one for one in map(store.run, [run] if isinstance(run, int | str) else run)}.values())
        logs = [logged for one in runs for logged in _logs_of(store, one, person)]
    origin = {"pairs": sorted({one.settings["pair"] for one in runs}), "people": _people(logs)} | _caveat(runs)
    habits = fit_habits(logs, origin)
    habits.write(Path(output))
    return {"run": runs[0].id, "settings": {"output": os.fspath(output), "person": person}, "rows": [habits.fitted_on]}


def check_editors(
    editors: str | Editor | Sequence[str | Editor],
    run: int | str | None = None,
    *,
    person: str | None = None,
    db: Location = DEFAULT_DATABASE,
    **settings: Any,
) -> dict[str, Any]:
    """How far each editor's revisions are from people's. `settings` are cost, seed and draws."""
    how = _Checking.of(**settings).model_dump()
    given = [editors] if isinstance(editors, str) or not isinstance(editors, Sequence) else editors
    chosen = [EditorSpec(one) for one in given]
    oracle = next((one for one in chosen if type(one.editor) is Oracle), None) or EditorSpec("oracle")
    chosen += [oracle] * (oracle not in chosen)
    with Store(db) as store:
        found = store.run(run)
        logs = _logs_of(store, found, person)
    steps = [step for logged in logs for step in logged.steps()]
    if not (seen := [step for step in steps if step.seen]):
        raise InputError(f"Run {found.id} has no logged response of a system that takes templates: give another run.")
    marks = {mark_of(dialogue) for logged in logs for dialogue in logged.dialogues}
    flattered = [_was_fitted_to(marks, one) for one in chosen]
    rows = checked_rows(chosen, oracle, seen, **how)
    for row, fitted in zip(rows, [*flattered, None], strict=True):
        row["fitted_to_these_logs"] = fitted
    used = how | {"pair": found.settings["pair"], "people": _people(logs), "steps_left_out": len(steps) - len(seen)}
    return {"run": found.id, "settings": used | _caveat([found]), "rows": rows}


def _logs_of(store: Store, run: Run, person: str | None) -> list[Logged]:
    if run.experiment not in ("import", "study"):
        raise InputError(f"No person took part in run {run.id}: give an imported run or a study.")
    words = WORD_RULES[run.provenance["words"]]
    logs = [Logged(arm.uses, words, list(store.dialogues(arm.id).values())) for arm in store.arms(run.id)]
    if person is not None and person not in _people(logs):
        raise InputError(f"There is no {person} in run {run.id}: choose from {', '.join(_people(logs)) or 'nobody'}.")
    return [replace(one, dialogues=[its for its in one.dialogues if person in (None, its.editor)]) for one in logs]


def _people(logs: Sequence[Logged]) -> list[str]:
    return sorted({dialogue.editor for logged in logs for dialogue in logged.dialogues})


def _caveat(runs: Sequence[Run]) -> dict[str, str]:
    return {"caveat": IMTLAB} if any(run.experiment != "study" for run in runs) else {}


def _was_fitted_to(marks: set[str], chosen: EditorSpec) -> bool:
    fitted = isinstance(chosen.editor, HumanLike) and not marks.isdisjoint(chosen.editor.habits.marks)
    if fitted:
        log.warning(
            "%s was fitted to these logs, which flatters it: fit to one --person, check on another.", chosen.label
        )
    return fitted
