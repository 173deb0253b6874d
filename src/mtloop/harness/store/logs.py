"""Stores imported dialogues. Logs on the same texts share one run, so that nothing is stored twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.store import schema
from mtloop.harness.store.runs import Arm, Provenance, Run, Store, insert_dialogues, insert_run, now

_Held = dict[tuple[str, str], dict[int, Dialogue]]  # by system and editor, then by segment


@dataclass(frozen=True)
class LogFile:
    name: str
    arm: Arm
    editor: str
    dialogues: Sequence[Dialogue]


def store_logs(
    store: Store,
    files: Sequence[LogFile],
    settings: dict[str, Any],
    provenance: Provenance,
    segments: Sequence[Segment],
) -> tuple[int, int]:
    """All or nothing. Returns the run's id, and how many dialogues were new."""
    with store.database.writing() as connection:  # writers take turns, so what is read here stays true
        run = run_to_join(store, settings, provenance)
        held = _held(store, run) if run else {}
        fresh = [(file, new) for file in files if (new := _new_in(file, held))]
        if run is None:
            run = insert_run(connection, settings, provenance, [fresh[0][0].arm], segments)
        for file, new in fresh:
            arm = _arm_for(connection, run.id, file.arm)
            insert_dialogues(connection, [(arm, dialogue) for dialogue in new])
        if fresh:
            gained = {
                "systems": [file.arm.system for file, _ in fresh],
                "editors": [file.editor for file, _ in fresh],
                "files": [file.name for file, _ in fresh],
            }
            listed = {key: list(dict.fromkeys([*getattr(run.settings, key), *more])) for key, more in gained.items()}
            update = schema.runs.update().where(schema.runs.c.id == run.id)
            connection.execute(update.values(settings=run.settings.json | listed, finished=now()))
    return run.id, sum(len(new) for _, new in fresh)


def run_to_join(store: Store, settings: dict[str, Any], provenance: Provenance) -> Run | None:
    return next((run for run in store.runs() if _is_on(run, settings, provenance)), None)


def _is_on(run: Run, settings: dict[str, Any], provenance: Provenance) -> bool:
    alike = all(getattr(run.settings, key) == settings[key] for key in ("experiment", "origin", "pair"))
    return alike and run.provenance.data_sha256 == provenance.data_sha256


def _held(store: Store, run: Run) -> _Held:
    held: _Held = {}
    for arm in store.arms(run.id):
        for dialogue in store.dialogues(arm.id).values():
            held.setdefault((arm.system, dialogue.editor), {})[dialogue.segment.position] = dialogue
    return held


def _new_in(file: LogFile, held: _Held) -> list[Dialogue]:
    """Adds them to `held`. Whatever its name, a log is a copy of one that it equals on every segment they share."""
    given = {dialogue.segment.position: dialogue for dialogue in file.dialogues}
    copied: set[int] = set()
    for other in held.values():
        shared = given.keys() & other.keys()
        if all(_is_same(given[position], other[position]) for position in shared):
            copied |= shared
    own = held.setdefault((file.arm.system, file.editor), {})
    for position in sorted((given.keys() & own.keys()) - copied):
        if not _is_same(given[position], own[position]):
            raise InputError(
                f"Dialogue {position} of {file.name} differs from the one that {file.editor} already has with "
                f"{file.arm.system}: import the file alone, with another --editor."
            )
    new = {position: one for position, one in given.items() if position not in copied and position not in own}
    own |= new
    return list(new.values())


def _is_same(ours: Dialogue, theirs: Dialogue) -> bool:
    """By what the log holds. Templates follow from the file's name too."""
    content = [(one.revisions, [(past.text, past.details) for past in one.rounds]) for one in (ours, theirs)]
    return content[0] == content[1]


def _arm_for(connection: sa.Connection, run: int, arm: Arm) -> int:
    arms = schema.arms
    found = connection.scalar(sa.select(arms.c.id).where(arms.c.run_id == run, arms.c.system == arm.system))
    new = arms.insert().values(run_id=run, system=arm.system, uses=arm.uses, test_group="", provenance=arm.provenance)
    return int(found or connection.execute(new.returning(arms.c.id)).scalar_one())
