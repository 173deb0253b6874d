"""What `mtloop study plan` does."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import Field

from mtloop.api.keywords import checked_keywords
from mtloop.catalogue import check_timed
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.config import Checked
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.design.design import MAX_CONDITIONS, MAX_PARTICIPANTS, MAX_SEGMENTS
from mtloop.studies.design.study_file import read_study
from mtloop.studies.planning.noise import public_noise
from mtloop.studies.planning.pilot import pilot_noise
from mtloop.studies.planning.plan import USUAL_EFFECT, Planner


class _Question(Checked):
    participants: int = Field(default=8, ge=1, le=MAX_PARTICIPANTS)
    segments: int = Field(default=40, ge=1, le=MAX_SEGMENTS)
    conditions: int = Field(default=2, ge=2, le=MAX_CONDITIONS)
    effect: float = Field(gt=-100, le=1000, allow_inf_nan=False)


@checked_keywords()
def plan_study(
    study: str | os.PathLike[str] | None = None,
    *,
    participants: int | None = None,
    segments: int | None = None,
    conditions: int | None = None,
    effect: float = USUAL_EFFECT,
    from_run: int | str | None = None,
    charts: str | os.PathLike[str] | None = None,
    db: Location = DEFAULT_DATABASE,
) -> dict[str, Any]:
    """Say how likely a study is to find an effect on time, and how many people and segments it needs.

    Returns what the command prints with --json. Its first row is the design that was asked about.

    Args:
        study: A study file. Without one the design has 8 participants, 40 segments and 2 conditions.
        participants: In place of the file's number.
        segments: For each person, under all conditions together.
        conditions: How many, the baseline included. It does not go with a study file.
        effect: The change in time, in percent: -20 is a fifth less.
        from_run: A pilot, which is a study or imported times. By default the noise is that of public studies.
        charts: A folder to write the chart to, as SVG and PDF.
    """
    given = {"participants": participants, "segments": segments, "conditions": conditions, "effect": effect}
    design, written = None, {}
    if study is not None:
        if conditions is not None:
            raise InputError(f"{study} names its own conditions: leave out --conditions.")
        design = read_study(Path(study))[0]
        if len(design.conditions) < 2:
            raise InputError(f"{study} has one condition, so there is no effect to detect: add another.")
        written = {"participants": design.participants, "segments": sum(map(len, design.blocks))}
        written["conditions"] = len(design.conditions)
    asked = _Question.of(**written | {key: value for key, value in given.items() if value is not None})
    run, noises = None, public_noise()
    if from_run is not None:
        with Store(db) as store:
            pilot = store.run(from_run)
            check_timed(pilot, "--from-run")
            run, noises = pilot.id, [pilot_noise(store, pilot)]
    rows = Planner(asked.conditions, asked.effect, noises).plan(asked.participants, asked.segments, design)
    if charts is not None:
        from mtloop.dashboards.charts.power import power_chart
        from mtloop.dashboards.document import write_drawn

        write_drawn([power_chart(rows)], Path(charts))
    settings = {"study": None if study is None else os.fspath(study), **asked.model_dump()}
    return {"run": run, "settings": settings | {"noise": [asdict(noise) for noise in noises]}, "rows": rows}
