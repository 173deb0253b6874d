"""Fits rates to people's times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.measures.effort.model import COUNTED
from mtloop.harness.measures.statistics import Floats, by_segment

FOLDS = 5
FEWEST_SOURCES = 10
_STEPS = 60
_NEAR = 0.01  # seconds; keeps the weight of an exact prediction finite
# Each is fitted in the same way, to the same folds.
_RIVALS = {
    "edits": COUNTED,
    "seconds per source word": ("source_word",),
    "the same, and a constant": ("segment", "source_word"),
}


def fit_rates(counts: Floats, seconds: Floats) -> Floats:
    """The least absolute error with no negative rate, by reweighted least squares.

    A break then pulls no harder than any other time that is too long, so none has to be told from work.
    """
    from scipy.optimize import nnls  # slow to import

    weights = 1 / np.maximum(seconds, 1)
    for _ in range(_STEPS):
        reduced = np.asarray(np.linalg.qr(np.column_stack([counts, seconds]) * np.sqrt(weights)[:, None], mode="r"))
        rates: Floats = nnls(reduced[:, :-1], reduced[:, -1])[0]
        weights = 1 / np.maximum(np.abs(counts @ rates - seconds), _NEAR)
    return rates


def held_out_rows(counts: Floats, seconds: Floats, sources: Sequence[str], seed: int) -> list[dict[str, Any]]:
    """A row for the model and for each rival. All times of one source sentence are held out and resampled together."""
    numbers = {source: number for number, source in enumerate(dict.fromkeys(sources))}
    if len(numbers) < FEWEST_SOURCES:
        raise InputError(f"There are times for {len(numbers)} different sentences: give at least {FEWEST_SOURCES}.")
    sentences = np.array([numbers[source] for source in sources])
    folds = (np.random.default_rng(seed).permutation(len(numbers)) % FOLDS)[sentences]
    errors = {
        name: _errors(counts[:, [COUNTED.index(one) for one in counted]], seconds, folds)
        for name, counted in _RIVALS.items()
    }
    rows = []
    for name, theirs in errors.items():
        figures = {"error": by_segment(sentences, theirs)}
        if name != "edits":
            figures["excess"] = by_segment(sentences, theirs - errors["edits"])
        values = {"excess": None} | {key: figure.value for key, figure in figures.items()}
        intervals = {key: figure.interval(seed) for key, figure in figures.items()}
        rows.append({"model": name, **values, "median_error": float(np.median(theirs)), "intervals": intervals})
    return rows


def _errors(counts: Floats, seconds: Floats, folds: Floats) -> Floats:
    predicted = np.zeros(len(seconds))
    for fold in range(FOLDS):
        unseen = folds == fold
        predicted[unseen] = counts[unseen] @ fit_rates(counts[~unseen], seconds[~unseen])
    return np.asarray(np.abs(predicted - seconds))
