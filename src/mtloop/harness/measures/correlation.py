"""How costs by sentence agree. A statistic takes columns as [samples, sentences], and gives a value for each sample."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from math import comb
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from mtloop.harness.measures.statistics import RESAMPLES, Floats

Estimate = tuple[float | None, list[float] | None]
FEWEST = 5  # sentences: any fewer say nothing
SPLITS = 100
_AT_ONCE = 100
_ROUNDING = 1e-9


class SystemPair(TypedDict):
    """The first's mean cost less the second's."""

    first: str
    second: str
    simulated: float
    people: float
    alike: bool | None  # None for a tie
    alike_in_resamples: float
    halves_of_people: float | None  # the share of splits in which both halves order the pair alike
    halves_of_sentences: float | None
    intervals: dict[str, list[float]]


class Ranking(TypedDict):
    alike: bool
    alike_in_resamples: float
    kendall_tau: float
    people: int
    intervals: dict[str, list[float]]
    pairs: list[SystemPair]


def pearson(ours: Floats, theirs: Floats) -> Floats:
    ours, theirs = (side - side.mean(axis=1, keepdims=True) for side in (ours, theirs))
    return _over((ours * theirs).sum(axis=1), (ours**2).sum(axis=1) * (theirs**2).sum(axis=1))


def spearman(ours: Floats, theirs: Floats) -> Floats:
    from scipy.stats import rankdata  # slow to import

    return pearson(rankdata(ours, axis=1), rankdata(theirs, axis=1))


def partial(ours: Floats, theirs: Floats, aside: Floats) -> Floats:
    """Pearson's, of what `aside` leaves unexplained in both."""
    first, second = pearson(ours, aside), pearson(theirs, aside)
    return _over(pearson(ours, theirs) - first * second, (1 - first**2) * (1 - second**2))


def with_each(ours: Floats, first: Floats, second: Floats) -> Floats:
    return (pearson(ours, first) + pearson(ours, second)) / 2


def average(values: Floats) -> Floats:
    return np.asarray(values.mean(axis=1))


def bootstrapped(statistic: Callable[..., Floats], columns: list[Floats], seed: int) -> Estimate:
    """On the sentences that no column lacks, with the percentile bootstrap's 95% interval."""
    table = np.array(columns)[:, ~np.isnan(columns).any(axis=0)]
    count = table.shape[1]
    if count < (1 if statistic is average else FEWEST) or np.isnan(value := statistic(*table[:, None])[0]):
        return None, None
    if count < FEWEST:
        return float(value), None
    return float(value), _interval(np.concatenate([statistic(*table[:, drawn]) for drawn in _draws(count, seed)]))


def halves(count: int, seed: int) -> list[NDArray[np.bool_]]:
    """Ways to split so many things in two: all of them if they are few, or else `SPLITS` at random."""
    size, chance = count // 2, np.random.default_rng(seed)
    if count < 2:
        return []
    if comb(count, size) > SPLITS * (2 - count % 2):
        return [chance.permutation(count) < size for _ in range(SPLITS)]
    # Of equal halves, one split would come twice.
    return [np.isin(np.arange(count), half) for half in combinations(range(count), size) if count % 2 or 0 in half]


def known_mean(values: Floats, axis: int = 0) -> Floats:
    """NaN where nothing is known."""
    known = (~np.isnan(values)).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(known > 0, known, np.nan))


def ranking(simulated: Floats, each: Floats, labels: list[str], seed: int) -> Ranking | None:
    """They are [systems, sentences], and that for each person. A pair is judged on the sentences that both have."""
    people = known_mean(each)
    pairs = [
        (ours, theirs)
        for ours, theirs in combinations(range(len(labels)), 2)
        if np.isfinite(people[ours] - people[theirs]).sum() >= FEWEST
    ]
    if not pairs:
        return None
    gaps = np.array([[side[ours] - side[theirs] for ours, theirs in pairs] for side in (simulated, people)])
    count = gaps.shape[2]
    whole = _mean_gaps(gaps, np.arange(count)[None])[..., 0]
    drawn = np.concatenate([_mean_gaps(gaps, one) for one in _draws(count, seed)], axis=2)
    alike, alike_drawn = (np.sign(np.round(means, 9)).prod(axis=0) for means in (whole, drawn))
    first, second = np.array(pairs).T

    def alike_in(splits: Iterable[tuple[Floats, Floats]]) -> list[float | None]:
        means = [[known_mean(half[first] - half[second], axis=1) for half in split] for split in splits]
        signs = np.sign(np.round(np.reshape(means, (-1, 2, len(pairs))), 9)).prod(axis=1)
        return [None if np.isnan(share) else float(share) for share in known_mean(np.maximum(signs, 0))]

    of_people = alike_in((known_mean(each[half]), known_mean(each[~half])) for half in halves(len(each), seed))
    of_sentences = alike_in((people[:, half], people[:, ~half]) for half in halves(count, seed))
    rows: list[SystemPair] = [
        {
            "first": labels[ours],
            "second": labels[theirs],
            "simulated": float(whole[0, at]),
            "people": float(whole[1, at]),
            "alike": bool(alike[at] > 0) if alike[at] else None,
            "alike_in_resamples": float((alike_drawn[at] > 0).mean()),
            "halves_of_people": of_people[at],
            "halves_of_sentences": of_sentences[at],
            "intervals": {"simulated": _interval(drawn[0, at]), "people": _interval(drawn[1, at])},
        }
        for at, (ours, theirs) in enumerate(pairs)
    ]
    return {
        "alike": bool((alike > 0).all()),
        "alike_in_resamples": float((alike_drawn > 0).all(axis=0).mean()),
        "kendall_tau": float(alike.mean()),
        "people": len(each),
        "intervals": {"kendall_tau": _interval(alike_drawn.mean(axis=0))},
        "pairs": rows,
    }


def _mean_gaps(gaps: Floats, drawn: NDArray[np.intp]) -> Floats:
    weights = np.array([np.bincount(row, minlength=gaps.shape[2]) for row in drawn], float).T
    counted = np.isfinite(gaps) @ weights
    return np.asarray(np.nan_to_num(gaps) @ weights / np.where(counted > 0, counted, np.nan))


def _draws(count: int, seed: int) -> Iterator[NDArray[np.intp]]:
    chance = np.random.default_rng(seed)
    return (chance.integers(count, size=(_AT_ONCE, count)) for _ in range(RESAMPLES // _AT_ONCE))


def _interval(values: Floats) -> list[float]:
    return [float(bound) for bound in np.nanpercentile(values, [2.5, 97.5])]


def _over(product: Floats, squares: Floats) -> Floats:
    """NaN where a side does not vary."""
    return np.asarray(np.clip(product / np.sqrt(np.where(squares > _ROUNDING, squares, np.nan)), -1, 1))
