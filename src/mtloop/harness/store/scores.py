"""Scores that are attached to dialogues: imported from a file, or given by a user's metric."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import arms, dialogues, efforts, runs, scores


def dialogue_keys(store: Store, run: int) -> list[Any]:
    """All that a file may name a dialogue by."""
    named = dialogues.c.id, dialogues.c.segment, dialogues.c.editor, arms.c.system, arms.c.constraints, efforts.c.item
    query = sa.select(*named).select_from(dialogues.join(arms).outerjoin(efforts)).where(arms.c.run_id == run)
    with store.database.reading() as connection:
        return list(connection.execute(query.order_by(dialogues.c.id)))


def attach_scores(store: Store, name: str, values: Mapping[tuple[int, str], float]) -> int:
    """`values` are by dialogue and rater. Returns how many replace earlier ones."""
    rows = [{"dialogue_id": key[0], "rater": key[1], "name": name, "value": value} for key, value in values.items()]
    with store.database.writing() as connection:
        earlier = connection.execute(sa.select(scores.c.dialogue_id, scores.c.rater).where(scores.c.name == name)).all()
        connection.execute(store.database.replacing(scores), rows)
    return len(values.keys() & map(tuple, earlier))


def attached_scores(store: Store, numbers: Sequence[int]) -> dict[str, dict[int, float]]:
    """By name and dialogue, the mean over raters."""
    keys = scores.c.name, scores.c.dialogue_id
    query = sa.select(*keys, sa.func.avg(scores.c.value)).select_from(scores.join(dialogues).join(arms))
    found: dict[str, dict[int, float]] = {}
    with store.database.reading() as connection:
        # Sorted here, as a server sorts text by its locale.
        for name, dialogue, value in sorted(
            connection.execute(query.where(arms.c.run_id.in_(numbers)).group_by(*keys))
        ):
            found.setdefault(name, {})[dialogue] = value
    return found


def scores_by_rater(store: Store, numbers: Sequence[int]) -> dict[str, dict[int, dict[str, float]]]:
    """By name, dialogue and rater. Only of dialogues that have several raters."""
    query = sa.select(scores.c.name, scores.c.dialogue_id, scores.c.rater, scores.c.value)
    other = scores.alias()
    rated_again = sa.exists().where(
        other.c.dialogue_id == scores.c.dialogue_id, other.c.name == scores.c.name, other.c.rater != scores.c.rater
    )
    query = query.select_from(scores.join(dialogues).join(arms)).where(arms.c.run_id.in_(numbers), rated_again)
    found: dict[str, dict[int, dict[str, float]]] = {}
    with store.database.reading() as connection:
        for name, dialogue, rater, value in sorted(connection.execute(query)):
            found.setdefault(name, {}).setdefault(dialogue, {})[rater] = value
    return found


def attach_metric(store: Store, run: int, name: str, described: Json, values: Mapping[int, float]) -> None:
    """`values` are by dialogue, and take the place of all that the run had under this name."""
    its_dialogues = sa.select(dialogues.c.id).join(arms).where(arms.c.run_id == run)
    rows = [{"dialogue_id": dialogue, "rater": "", "name": name, "value": value} for dialogue, value in values.items()]
    with store.database.writing() as connection:
        provenance = connection.execute(sa.select(runs.c.provenance).where(runs.c.id == run)).scalar_one()
        provenance["metrics"] = provenance.get("metrics", {}) | {name: described}
        connection.execute(runs.update().where(runs.c.id == run).values(provenance=provenance))
        connection.execute(scores.delete().where(scores.c.name == name, scores.c.dialogue_id.in_(its_dialogues)))
        if rows:
            connection.execute(scores.insert(), rows)
