"""Keeps each report in the store, as a large run's tests take far longer than a page may."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.report import Report
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.schema import arms, dialogues, participants, reports, scores

_PACKAGE = Path(__file__).parents[2]


def kept_report(comparison: Comparison, make: Callable[[Comparison], Report]) -> Report:
    database = comparison.store.database
    asked = json.dumps([[run.id for run in comparison.runs], comparison.reporting.model_dump()])
    state = state_of(comparison.store, comparison.runs)
    with database.reading() as connection:
        kept = connection.scalar(sa.select(reports.c.report).where(reports.c.asked == asked, reports.c.state == state))
    if kept is not None:
        return Report(**kept)
    report = make(comparison)
    database.write_if_free(database.replacing(reports), {"asked": asked, "state": state, "report": asdict(report)})
    return report


def state_of(store: Store, runs: Sequence[Run]) -> str:
    """Changes with anything that could change a figure of these runs."""
    numbers = [run.id for run in runs]
    held = sa.select(sa.func.count(), sa.func.max(dialogues.c.id)).select_from(dialogues.join(arms))
    scored = (
        sa.select(scores)
        .where(scores.c.dialogue_id.in_(sa.select(dialogues.c.id).join(arms).where(arms.c.run_id.in_(numbers))))
        .order_by(*scores.primary_key)
    )
    people = sa.select(participants.c.slot, participants.c.step).where(participants.c.run_id.in_(numbers))
    people = people.order_by(participants.c.id)
    digest = hashlib.sha256(repr([_code(), [(run.started, run.finished) for run in runs]]).encode())
    with store.database.reading() as connection:
        any_scores = connection.scalar(sa.exists(scores.select()).select())
        for query in (held.where(arms.c.run_id.in_(numbers)), people, *([scored] if any_scores else [])):
            digest.update(repr(connection.execute(query).all()).encode())
    return digest.hexdigest()


@cache
def _code() -> str:
    """The source itself, as a version number would miss a correction that was installed from git."""
    files = sorted(path for part in ("harness", "studies") for path in (_PACKAGE / part).rglob("*.py"))
    libraries = [version(name) for name in ("sacrebleu", "pyter3", "numpy", "scipy")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files) + repr(libraries).encode()).hexdigest()
