"""Figures of dialogues that share a sentence. They are not independent, so they are resampled together."""

from collections.abc import Mapping

import numpy as np
import sqlalchemy as sa

from mtloop.harness.measures.statistics import Figure, Floats, Reduction, quantile, ratio
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import dialogues


def added_up(sentences: Floats, table: Floats, reduce: Reduction) -> Figure:
    """`table` has a row for each dialogue, and `sentences` says whose it is."""
    unique, index = np.unique(sentences, return_inverse=True)
    sums = np.zeros((len(unique), table.shape[1]))
    np.add.at(sums, index, table)
    return Figure(unique, sums, reduce)


def averaged(sentences: Floats, values: Floats) -> Figure:
    """The mean over dialogues, less those whose value is NaN."""
    known = ~np.isnan(values)
    return added_up(sentences[known], np.column_stack([values[known], np.ones(known.sum())]), ratio)


def share(sentences: Floats, part: Floats, whole: Floats) -> Figure:
    return added_up(sentences[whole > 0], np.column_stack([part, whole])[whole > 0], ratio)


def quantile_of(sentences: Floats, values: Floats, at: float) -> Figure:
    unique, index, counts = np.unique(sentences, return_inverse=True, return_counts=True)
    table = np.full((len(unique), counts.max(initial=1)), np.nan)
    table[np.arange(table.shape[1]) < counts[:, None]] = values[np.argsort(index, kind="stable")]
    return Figure(unique, table, quantile(at))


def scores_of(store: Store, arm: int, values: Mapping[int, float]) -> tuple[Floats, Floats]:
    """The segment and the value of each of the arm's dialogues that has one of `values`."""
    query = sa.select(dialogues.c.segment, dialogues.c.id).where(dialogues.c.arm_id == arm)
    with store.database.reading() as connection:
        found = sorted((segment, values[one]) for segment, one in connection.execute(query) if one in values)
    segments, scores = np.array(found, float).reshape(-1, 2).T
    return segments, scores


def editors_of(store: Store, arm: int) -> list[str]:
    query = sa.select(dialogues.c.editor).where(dialogues.c.arm_id == arm).distinct()
    with store.database.reading() as connection:
        return sorted(connection.scalars(query))
