"""The derived tables: each round is measured once, and each report is made once.

A large run takes far longer to score and to test than a page may take to open.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.measures.measure import Measure, tables_of
from mtloop.harness.measures.scores import forget_tokens
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.schema import arms, dialogues, measures, participants, reports, scores

_STORED_TYPE = "<f8"
_PACKAGE = Path(__file__).parents[2]


def measured(store: Store, arm: int, measure: Measure) -> Floats:
    """A row for each stored round of the arm, closing revisions included."""
    query = measures.select().where(measures.c.arm_id == arm, measures.c.signature == measure.signature)
    with store.database.reading() as connection:
        stored = {block.after_dialogue: block for block in connection.execute(query)}
    # Ids commit in their order (see Database.writing), so no dialogue turns up behind a block.
    # Each block names the one before it, so blocks that two reports wrote at once never overlap or leave a gap.
    blocks, after = [], 0
    while after in stored:
        blocks.append(stored[after].numbers)
        after = stored[after].last_dialogue
    for portion in store.portions(arm, after):
        (block,) = _blocks(arm, [measure], after, portion)
        store.database.write_if_free(measures.insert(), block)  # another report may have been first
        blocks.append(block["numbers"])
        after = max(portion)
    return np.frombuffer(b"".join(blocks), _STORED_TYPE).reshape(-1, measure.width)


def measure_ahead(store: Store, arm: int, wanted: Sequence[Measure], wait: bool = False) -> None:
    """Saves `measured` from reading the dialogues once for each measure. Unless told to wait, it yields to a writer."""
    for _ in measuring(store, arm, wanted, wait):
        pass


def measuring(store: Store, arm: int, wanted: Sequence[Measure], wait: bool = False) -> Iterator[int]:
    """`measure_ahead` in steps: it gives the number of dialogues in each."""
    reached = last_measured(store, arm)
    for after in {reached.get(measure.signature, 0) for measure in wanted}:
        together = [measure for measure in wanted if reached.get(measure.signature, 0) == after]
        for portion in store.portions(arm, after):
            blocks = _blocks(arm, together, after, portion)
            if wait:
                with store.database.writing() as connection:
                    connection.execute(store.database.replacing(measures), blocks)
            elif not store.database.write_if_free(measures.insert(), blocks):
                return
            after = max(portion)
            yield len(portion)


@contextmanager
def being_scored(store: Store, runs: Sequence[Run]) -> Iterator[None]:
    """Lets `stage_of` tell of it in other processes. On an unfinished run the same lock means that it is running."""
    with ExitStack() as held:
        for run in runs:
            if run.finished and not store.database.is_running(run.id):
                held.enter_context(store.database.running(run.id))
        yield


def stage_of(store: Store, run: Run) -> str | None:
    """What some process is doing for the run now."""
    return ("scoring" if run.finished else "running") if store.database.is_running(run.id) else None


def complete_signatures(store: Store, its_arms: Sequence[int]) -> set[str]:
    """Those of the measures that are stored for every dialogue of these arms."""
    latest = sa.select(dialogues.c.arm_id, sa.func.max(dialogues.c.id)).where(dialogues.c.arm_id.in_(its_arms))
    with store.database.reading() as connection:
        ends = connection.execute(latest.group_by(dialogues.c.arm_id)).all()
    each = [{name for name, last in last_measured(store, arm).items() if last == end} for arm, end in ends]
    return set.intersection(*each) if each else set()


def forget_measures(store: Store, arm: int, signatures: Sequence[str]) -> None:
    if signatures:
        outdated = measures.delete().where(measures.c.arm_id == arm, measures.c.signature.in_(signatures))
        store.database.write_if_free(outdated, None)


def cached_report(store: Store, asked: str, state: str) -> Json | None:
    query = sa.select(reports.c.report).where(reports.c.asked == asked, reports.c.state == state)
    with store.database.reading() as connection:
        report: Json | None = connection.scalar(query)
    return report


def cache_report(store: Store, asked: str, state: str, report: Json) -> None:
    store.database.write_if_free(store.database.replacing(reports), {"asked": asked, "state": state, "report": report})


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
    facts = [(run.started, run.finished, store.is_running(run), run.provenance.metrics) for run in runs]
    digest = hashlib.sha256(repr([_code(), facts, [run.provenance.engine_changes for run in runs]]).encode())
    with store.database.reading() as connection:
        any_scores = connection.scalar(sa.exists(scores.select()).select())
        for query in (held.where(arms.c.run_id.in_(numbers)), people, *([scored] if any_scores else [])):
            digest.update(repr(connection.execute(query).all()).encode())
    return digest.hexdigest()


@cache
def _code() -> str:
    """All of the source, wherever a figure may move to. A version number would miss a correction from git."""
    source = b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    libraries = [version(name) for name in ("sacrebleu", "pyter3", "numpy", "scipy")]
    return hashlib.sha256(source + repr(libraries).encode()).hexdigest()


def last_measured(store: Store, arm: int) -> dict[str, int]:
    """By signature, the id of the last dialogue that has it."""
    query = sa.select(measures.c.signature, sa.func.max(measures.c.last_dialogue)).where(measures.c.arm_id == arm)
    with store.database.reading() as connection:
        return {row[0]: row[1] for row in connection.execute(query.group_by(measures.c.signature))}


def _blocks(arm: int, wanted: Sequence[Measure], after: int, portion: dict[int, Dialogue]) -> list[Json]:
    tables = tables_of(wanted, portion.values())
    forget_tokens()
    place = {"arm_id": arm, "after_dialogue": after, "last_dialogue": max(portion)}
    return [
        place | {"signature": measure.signature, "numbers": table.astype(_STORED_TYPE).tobytes()}
        for measure, table in zip(wanted, tables, strict=True)
    ]
