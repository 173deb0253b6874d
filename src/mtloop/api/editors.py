"""Fits an editor to people's dialogues, and checks editors against them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtloop.api.keywords import checked_keywords
from mtloop.catalogue import experiment_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.editors.editor import Editor, EditorSpec
from mtloop.harness.editors.human_like.habits import Habits
from mtloop.harness.editors.human_like.steps import Logged, fit_habits
from mtloop.harness.experiments.editor_check import CheckSettings, caveat_of, check_against, logs_of, people_in
from mtloop.harness.measures.costs import CostChoice, required_cost
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Run, Store


def fit_editor(
    output: str | os.PathLike[str],
    run: int | str | Sequence[int | str],
    *,
    person: str | None = None,
    db: Location = DEFAULT_DATABASE,
) -> dict[str, Any]:
    """Fit the editor human-like to people's dialogues, and return what it was fitted on.

    Args:
        output: The file to write. Use it as the editor "human-like:model=FILE".
        run: An imported run or a study, or several.
        person: Use only this person's dialogues.
        db: The SQLite file or PostgreSQL URL that stores the runs.
    """
    Habits.check_output(Path(output))
    with Store(db) as store:
        runs = list({one.id: one for one in map(store.run, [run] if isinstance(run, int | str) else run)}.values())
        logs = [logged for one in runs for logged in _logs_of(store, one, person)]
    origin = {"pairs": sorted({one.settings.pair for one in runs}), "people": people_in(logs)} | caveat_of(runs)
    habits = fit_habits(logs, origin)
    habits.write(Path(output))
    return {"run": runs[0].id, "settings": {"output": os.fspath(output), "person": person}, "rows": [habits.fitted_on]}


@checked_keywords()
def check_editors(
    editors: str | Editor | Sequence[str | Editor],
    run: int | str | None = None,
    *,
    person: str | None = None,
    db: Location = DEFAULT_DATABASE,
    cost: CostChoice = "paper",
    seed: int = 0,
    draws: int = 5,
) -> dict[str, Any]:
    """Measure, step by step, how far each editor's revisions are from people's.

    Args:
        editors: Names or objects, as `simulate` takes them. The oracle is added, as the baseline.
        run: An imported run or a study. By default the latest run.
        person: Use only this person's dialogues.
        db: The SQLite file or PostgreSQL URL that stores the run.
        cost: As for `simulate`.
        seed: Of every random draw.
        draws: How often each editor revises each text.
    """
    definition = required_cost(cost)
    settings = CheckSettings.of(cost=definition.name, seed=seed, draws=draws)
    given = [editors] if isinstance(editors, str) or not isinstance(editors, Sequence) else editors
    specs = [EditorSpec(one) for one in given]
    with Store(db) as store:
        found = store.run(run)
        logs = _logs_of(store, found, person)
    return check_against(specs, logs, found, definition, settings)


def _logs_of(store: Store, run: Run, person: str | None) -> list[Logged]:
    if not experiment_of(run).of_people:
        raise InputError(f"No person took part in run {run.id}: give an imported run or a study.")
    return logs_of(store, run, person)
