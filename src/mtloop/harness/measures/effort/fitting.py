"""Fits rates to people's times. docs/reference/time.md gives the reasons for the method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import WordRule
from mtloop.harness.measures.effort.counts import (
    DISTANCE,
    EDITS,
    FROM_SCRATCH,
    LETTERS_IN_A_WORD,
    TO_NEAREST,
    Counts,
    Edits,
)
from mtloop.harness.measures.effort.forecast import post_editing
from mtloop.harness.measures.effort.model import COUNTED, Allowance, Basis, EffortModel, Rates, shipped_model
from mtloop.harness.measures.statistics import Floats, by_segment

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]

FOLDS = 5
FEWEST_SOURCES = 10
FITTED = ("segment", "source_word", "typed_word")
_KEY, _POINT, _MOVE_HAND, _PREPARE = 0.28, 1.10, 0.40, 1.35  # Card, Moran and Newell 1980
_LITERATURE = {
    "response_word": 60 / 238,  # silent reading (Brysbaert 2019)
    "deleted_word": _KEY,
    "typed_character": _KEY,
    "place": _POINT + 2 * _MOVE_HAND,
    "request": _PREPARE + _KEY,
}
# New text is read, and compared with the source once more. Text that was seen before is skimmed.
_ASSUMED = {"new_word": 2 * _LITERATURE["response_word"], "seen_word": _LITERATURE["response_word"] / 2}
_SAVING_WEIGHT = 100  # so that a fresh fit has the saving against scratch that its studies have
_PILOT_SPREAD = 0.15  # how far one rate may be from the shipped one, apart from speed, as a deviation of its logarithm
_SAVING_SPREAD = 0.03  # post-editing alone would overprice scratch, so such a pilot keeps the shipped saving
_SPEED_SPREAD = 1.0  # of all rates together
_FREE_SPREAD = 2.0  # about 1 s: enough to keep a rate that the times do not tell from another off 0
_SENTENCE_VARIANCE = 5  # over that of one time: so large that only other times of its sentence explain much of a time
_OUTLIER = 2.385  # deviations at which a time weighs half: Cauchy's weights, 95% efficient on normal errors
_SMALLEST_GROUP = 100  # a few times from scratch must not weigh as much as all the post-editing
_REFERENCES_TRUSTED = 200  # a pilot with so many references moves the allowance halfway
_FIRMNESS = 20  # of those spreads: as if so many rates had shown them
_FREE_STEPS = 10  # under the wide prior, or times that are far from the start would all pass for breaks
_STEPS, _SWEEPS, _SETTLED = 80, 12, 1e-3


class Timed(NamedTuple):
    dialogue: Dialogue  # a person's own
    seconds: float  # without waiting
    study: int = 0


@dataclass(frozen=True)
class Sample:
    """A row for each time."""

    counts: Floats  # in the order of `COUNTED`
    from_scratch: Floats  # the same, had the final text been written with no system
    seconds: Floats
    studies: Numbers
    people: Numbers
    sentences: Numbers
    to_reference: Floats  # the edits from the draft to an independent reference, and their distance; NaN with none

    @classmethod
    def of(cls, timed: Sequence[Timed], words: WordRule) -> Self:
        counts, towards = Counts(words), Counts(words, to_reference=True)
        each = [np.array([*counts.of(one.dialogue)], float) for one in timed]
        scratch = np.zeros((len(timed), len(COUNTED)))
        scratch[:, :2], scratch[:, EDITS] = [rows[0, :2] for rows in each], [rows[0, FROM_SCRATCH] for rows in each]
        return cls(
            np.array([rows.sum(axis=0)[: len(COUNTED)] for rows in each]),
            scratch,
            np.array([one.seconds for one in timed], float),
            _numbered(one.study for one in timed),
            _numbered((one.study, one.dialogue.editor) for one in timed),
            _numbered((one.study, one.dialogue.segment.source) for one in timed),
            np.array([_to_reference(one.dialogue, towards) for one in timed], float),
        )

    @property
    def is_scratch(self) -> Mask:
        return np.asarray(self.counts[:, COUNTED.index("response_word")] == 0)

    def among(self, chosen: Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


def _numbered(keys: Iterable[object]) -> Numbers:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _to_reference(dialogue: Dialogue, counts: Counts) -> list[float]:
    segment, draft = dialogue.segment, dialogue.rounds[0].text
    is_independent = segment.reference.strip() not in ("", (draft or "").strip(), dialogue.closing.text)
    if not (draft and is_independent and len(dialogue.rounds) == 1):
        return [np.nan] * 5
    first = next(counts.of(post_editing(segment.source, draft, segment.references, counts.words)))
    return [*first[TO_NEAREST], first[DISTANCE]]


def fit_model(sample: Sample, fitted_on: dict[str, str | int], fresh: bool) -> EffortModel:
    """A fresh model owes nothing to the shipped one. Any other starts from it, and moves as far as the times allow."""
    rates = fit_rates(sample, fresh)
    basis: dict[str, Basis] = {name: "literature" if name in _LITERATURE else "assumed" for name in COUNTED}
    observed = [COUNTED[column] for column in np.flatnonzero(sample.counts.any(axis=0))]
    for name in set(FITTED).intersection(observed) if fresh else {*FITTED, *observed}:
        basis[name] = "fitted"
    return EffortModel(
        format="mtloop-effort",
        version=2,
        seconds_per=Rates(**dict(zip(COUNTED, rates.round(4).tolist(), strict=True))),
        fitted_on=fitted_on,
        allowance=_fit_allowance(sample, rates, fresh),
        basis=basis,
    )


class _Ratio(NamedTuple):
    """What the seconds of one row of counts should be, over those of another."""

    counts: Floats
    ratio: float
    spread: float  # of its logarithm


@dataclass(frozen=True)
class _Prior:
    """The logs of the rates lie about `spread` from `centre`, apart from a speed that moves them all."""

    centre: Floats
    spread: float
    held: tuple[_Ratio, ...] = ()

    def pull(self, logs: Floats, variance: float) -> tuple[Floats, Floats]:
        """The precision, and the gradient of the log density."""
        precision = np.linalg.inv(variance * np.eye(len(logs)) + _SPEED_SPREAD**2)
        gradient = precision @ (self.centre - logs)
        for counts, ratio, spread in self.held:
            above, below = counts * np.exp(logs)
            slope = (above / above.sum() - below / below.sum()) / spread
            precision = precision + np.outer(slope, slope)
            gradient = gradient + slope * np.log(ratio * below.sum() / above.sum()) / spread
        return np.asarray(precision, float), gradient

    def variance(self, logs: Floats, covariance: Floats) -> float:
        """It widens if the times clearly put the rates further off, so that strong evidence wins."""
        size = len(logs)
        found = size * np.var(logs - self.centre) + np.trace(covariance) - covariance.sum() / size
        return float((_FIRMNESS * self.spread**2 + found) / (_FIRMNESS + size - 1))


def fit_rates(sample: Sample, fresh: bool) -> Floats:
    if not fresh:
        return _adjust_shipped(sample)
    rates, free = np.array([(_LITERATURE | _ASSUMED).get(name, 0) for name in COUNTED]), _columns(FITTED)
    rates[free] = _fit_freely(sample, sample.counts[:, free], sample.counts @ rates, _SAVING_WEIGHT)
    return rates


def _adjust_shipped(sample: Sample) -> Floats:
    """A place may not take longer than a word, or spoiling the word between two places would save time."""
    shipped, plain = shipped_model().rates, sample.among(sample.counts[:, COUNTED.index("request")] == 0)
    prior = _Prior(np.log(shipped), _PILOT_SPREAD)
    if sample.is_scratch.sum() < FEWEST_SOURCES and len(plain.counts):
        totals = np.array([plain.from_scratch.sum(axis=0), plain.counts.sum(axis=0)])
        prior = replace(prior, held=(_Ratio(totals, np.divide(*totals @ shipped), _SAVING_SPREAD),))
    rates, place_and_word = _fit(sample, sample.counts, 0, prior), np.zeros((2, len(COUNTED)))
    place_and_word[:, EDITS] = Edits(place=1), Edits(typed_word=1, typed_character=LETTERS_IN_A_WORD)
    if np.divide(*place_and_word @ rates) <= 1:
        return rates
    return _fit(sample, sample.counts, 0, replace(prior, held=(*prior.held, _Ratio(place_and_word, 1, 0.001))))


def _columns(names: Sequence[str]) -> list[int]:
    return [COUNTED.index(name) for name in names]


def _fit_freely(sample: Sample, counts: Floats, known: Floats | float = 0, saving_weight: float = 0) -> Floats:
    return _fit(sample, counts, known, _Prior(np.zeros(counts.shape[1]), _FREE_SPREAD), saving_weight)


def _fit(sample: Sample, counts: Floats, known: Floats | float, prior: _Prior, saving_weight: float = 0) -> Floats:
    """Log time is the log of `counts @ rates + known`, plus a person's and a sentence's effect, plus noise.

    Gauss-Newton steps find the most probable rates. A time that is far off, as with a break, weighs less at each step.
    """
    balance, trust, variance = _balance(sample), np.ones(len(counts)), _FREE_SPREAD**2
    logs = prior.centre + np.median(np.log(sample.seconds / (counts @ np.exp(prior.centre) + known)))
    for number in range(_STEPS):
        predicted = counts @ np.exp(logs) + known
        table = np.column_stack([np.log(sample.seconds / predicted), counts * np.exp(logs) / predicted[:, None]])
        level, table = _without_effects(np.column_stack([table, sample.is_scratch]), sample, balance * trust)
        level, table, scratch = level[:-1], table[:, :-1], table[:, -1]
        deviations = _deviations(table[:, 0], sample.studies)
        trust = 1 / (1 + (table[:, 0] / (_OUTLIER * deviations)) ** 2)
        weights = balance * trust / np.mean(deviations) ** 2
        # Two more rows: the mean error, which the people's effects took away, and the error in the saving.
        contrast = weights @ scratch**2
        table = np.vstack([table, level, (weights * scratch) @ table / max(contrast, 1e-9)])
        weights = np.append(weights, [weights.sum() / (1 + _SENTENCE_VARIANCE), saving_weight * contrast])
        weighted = table[:, 1:].T * weights
        precision, gradient = prior.pull(logs, variance)
        covariance = np.linalg.inv(weighted @ table[:, 1:] + precision)
        step = covariance @ (weighted @ table[:, 0] + gradient)
        logs = logs + step / max(np.abs(step).max() / 0.5, 1)
        if number >= _FREE_STEPS:
            variance = prior.variance(logs, covariance)
        if number > _FREE_STEPS and np.abs(step).max() < _SETTLED:
            break
    return np.asarray(np.exp(logs))


def _balance(sample: Sample) -> Floats:
    """Each study weighs the same and, within it, scratch as much as the rest. They add up to the effective size."""
    groups = 2 * sample.studies + sample.is_scratch
    weights = 1 / np.maximum(np.bincount(groups), _SMALLEST_GROUP)[groups]
    weights /= np.bincount(sample.studies, weights)[sample.studies]
    return np.asarray(weights * weights.sum() / (weights**2).sum())


def _without_effects(table: Floats, sample: Sample, weights: Floats) -> tuple[Floats, Floats]:
    """The columns' means, and what is left of them without each person's effect and most of each sentence's."""
    by_person, by_sentence = _averaging(sample.people, weights), _averaging(sample.sentences, weights)
    of_sentence = np.zeros_like(table)
    for _ in range(_SWEEPS):
        of_person = by_person(table - of_sentence)
        of_sentence = by_sentence(table - of_person)
    of_sentence -= (of_study := _averaging(sample.studies, weights)(of_sentence))
    left = 1 / np.sqrt(1 + _SENTENCE_VARIANCE * np.bincount(sample.sentences)[sample.sentences])
    return weights @ table / weights.sum(), table - of_person - of_study - of_sentence * (1 - left[:, None])


def _averaging(groups: Numbers, weights: Floats) -> Callable[[Floats], Floats]:
    """Gives each row the weighted mean of its group."""
    from scipy.sparse import csc_array  # slow to import

    means = csc_array((weights / np.bincount(groups, weights)[groups], groups, np.arange(len(groups) + 1)))
    return lambda table: np.asarray((means @ table)[groups])


def _deviations(errors: Floats, studies: Numbers) -> Floats:
    """For each row that of its study, from the median error."""
    found, places = np.unique(studies, return_inverse=True)
    medians = np.array([np.median(np.abs(errors[studies == study])) for study in found])
    return np.asarray(np.maximum(1.4826 * medians, 0.01)[places])


def _fit_allowance(sample: Sample, rates: Floats, fresh: bool) -> Allowance:
    """So that, in the mean of the studies, the edits to the reference are priced as people's own edits were."""
    known = sample.among(~np.isnan(sample.to_reference[:, -1]))
    own, wanted = known.counts[:, EDITS] @ rates[EDITS], known.to_reference[:, :-1] @ rates[EDITS]
    unforgiven = wanted * Allowance.unrelatedness(known.to_reference[:, -1])
    above, below = (np.bincount(known.studies, seconds - unforgiven) for seconds in (own, wanted))
    start = Allowance(share=0.5) if fresh else shipped_model().allowance  # "up to twice as much" where nothing tells
    if not (below > 0).any():
        return start
    found = float(np.clip(above[below > 0] / below[below > 0], 0.25, 1).mean())
    trusted = 1 if fresh else len(own) / (len(own) + _REFERENCES_TRUSTED)
    return Allowance(share=round(start.share + trusted * (found - start.share), 4))


_RIVALS = {"seconds per source word": ["source_word"], "the same, and a constant": ["segment", "source_word"]}


def held_out_rows(sample: Sample, fresh: bool, seed: int) -> list[dict[str, Any]]:
    """A row for the model and for each rival. All times of one source sentence are held out and resampled together."""
    folds = (np.random.default_rng(seed).permutation(sample.sentences.max() + 1) % FOLDS)[sample.sentences]

    def errors_of(columns: Sequence[int], fit: Callable[[Sample], Floats]) -> Floats:
        predicted = np.zeros(len(folds))
        for unseen in (folds == fold for fold in range(FOLDS)):
            predicted[unseen] = sample.counts[unseen][:, columns] @ fit(sample.among(~unseen))
        return np.asarray(np.abs(predicted - sample.seconds))

    def rival_errors(columns: Sequence[int]) -> Floats:
        return errors_of(columns, lambda seen: _fit_freely(seen, seen.counts[:, columns]))

    errors = {"edits": errors_of(range(len(COUNTED)), lambda seen: fit_rates(seen, fresh))}
    errors |= {name: rival_errors(_columns(counted)) for name, counted in _RIVALS.items()}
    rows, sentences = [], sample.sentences.astype(float)
    for name, theirs in errors.items():
        figures = {"error": by_segment(sentences, theirs)}
        if name != "edits":
            figures["excess"] = by_segment(sentences, theirs - errors["edits"])
        values = {"excess": None} | {key: figure.value for key, figure in figures.items()}
        intervals = {key: figure.interval(seed) for key, figure in figures.items()}
        rows.append({"model": name, **values, "median_error": float(np.median(theirs)), "intervals": intervals})
    if not fresh:
        rows[0]["shipped_error"] = float(np.abs(sample.counts @ shipped_model().rates - sample.seconds).mean())
    return rows


def check_size(timed: Sequence[Timed]) -> None:
    if (sources := len({one.dialogue.segment.source for one in timed})) < FEWEST_SOURCES:
        raise InputError(f"There are times for {sources} different sentences: give at least {FEWEST_SOURCES}.")
