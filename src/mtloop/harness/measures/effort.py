"""A model of effort: so many seconds for each thing that an editor reads or does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule
from mtloop.harness.data.config import ModelFile
from mtloop.harness.measures.costs import paper_cost
from mtloop.harness.measures.statistics import Floats, by_segment


class Rates(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    segment: NonNegativeFloat
    source_word: NonNegativeFloat
    deleted_word: NonNegativeFloat
    typed_character: NonNegativeFloat
    place: NonNegativeFloat  # a span that is touched
    request: NonNegativeFloat  # a revision that is sent to the system


COUNTED = tuple(Rates.model_fields)


class EffortModel(ModelFile):
    made_by = "mtloop effort fit"

    format: Literal["mtloop-effort"]
    version: Literal[1]
    seconds_per: Rates
    fitted_on: dict[str, str | int]

    @property
    def rates(self) -> list[float]:
        return [getattr(self.seconds_per, name) for name in COUNTED]


@dataclass(frozen=True)
class Counts:
    """In the order of `COUNTED`. They do not depend on the model, so stored ones serve any."""

    words: WordRule
    width = len(COUNTED)

    @property
    def signature(self) -> str:
        return f"effort-counts|words:{self.words.name}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for past in dialogue.rounds:
            yield (0, 0, *self._edits(past.revision), 1) if past.revision else (0,) * self.width
        yield self.closing(dialogue.segment.source, dialogue.closing)

    def closing(self, source: str, revision: Revision) -> Sequence[float]:
        """All there is to plain post-editing."""
        return 1, self.words.source_words(source), *self._edits(revision), 0

    def _edits(self, revision: Revision) -> tuple[int, int, int]:
        touched = [span for span in revision.spans if span.op != "keep"]
        typed = sum(not character.isspace() for span in touched for character in span.new)
        return paper_cost(revision, self.words) - typed, typed, len(touched)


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
