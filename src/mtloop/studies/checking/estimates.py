"""The statistics of a check: effects net of people and sentences, rank correlations, and the jackknife."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from mtloop.harness.measures.correlation import FEWEST, Estimate
from mtloop.harness.measures.statistics import Floats, Labels
from mtloop.harness.reports.rounds import Mask
from mtloop.studies.analysis.effects import MIN_PEOPLE

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

GROUPS = 20  # more people or sentences than this are left out in groups
_ROUNDING = 1e-8


class Design(NamedTuple):
    """One entry for each time. Conditions are numbered from 0."""

    conditions: Labels
    people: Labels
    sentences: Labels


def effects(responses: Floats, design: Design, chosen: Mask, baseline: int) -> Floats:
    """Each condition less the baseline, as [conditions, columns], by least squares on the chosen rows.

    Each person and each sentence has an effect. NaN where those cannot be told from the condition's.
    """
    from scipy import sparse  # scipy is slow to import

    count = int(design.conditions.max()) + 1
    if not chosen.any():
        return np.full((count, responses.shape[1]), np.nan)
    people, sentences = (dummies(np.unique(labels[chosen], return_inverse=True)[1]) for labels in design[1:])
    factors = sparse.hstack([dummies(design.conditions[chosen], count), people], format="csr")
    sums = sentences.T @ factors
    means = sparse.diags(1 / sentences.getnnz(axis=0)) @ sums
    # Taking away each sentence's mean leaves a small system: an equation for each condition and each person.
    right = factors.T @ responses[chosen] - means.T @ (sentences.T @ responses[chosen])
    sizes, axes = np.linalg.eigh((factors.T @ factors - sums.T @ means).toarray())
    told = sizes > _ROUNDING * max(sizes.max(), 1)
    contrasts = axes[:count] - axes[baseline]
    found = contrasts[:, told] / sizes[told] @ (axes[:, told].T @ right)
    return np.where((contrasts[:, ~told] ** 2).sum(axis=1, keepdims=True) < _ROUNDING, found, np.nan)


def dummies(labels: Labels, width: int | None = None) -> "csr_matrix":
    """A row for each entry, with 1 in its label's column."""
    from scipy import sparse

    rows = np.arange(len(labels))
    return sparse.csr_matrix((np.ones(len(rows)), (rows, labels)), (len(rows), width or labels.max() + 1))


def kendall(ours: Floats, theirs: Floats) -> float:
    """Kendall's tau-b, of the entries that both have. NaN with fewer than two, or where a side does not vary."""
    both = ~np.isnan(ours + theirs)
    left, right = (np.sign(np.round(side[both, None] - side[both], 9)) for side in (ours, theirs))
    scale = np.sqrt((left**2).sum() * (right**2).sum())
    return float((left * right).sum() / scale) if scale else np.nan


def spearman_in_samples(ours: Floats, theirs: Floats, samples: Mask) -> Floats:
    """Of each column of `ours` with `theirs`, as [samples, columns]. `samples` says which rows each one has."""
    from scipy import stats

    columns = np.round(np.column_stack([ours, theirs]), 9).T  # equal rates tie, however they were rounded
    ranks = stats.rankdata(np.where(samples[:, None], columns, np.inf), axis=2)
    sizes = samples.sum(axis=1)
    ranks = (ranks - (sizes[:, None, None] + 1) / 2) * samples[:, None]
    squares = (ranks**2).sum(axis=2)
    scale = np.sqrt(squares[:, :-1] * squares[:, -1:])
    return np.asarray((ranks[:, :-1] * ranks[:, -1:]).sum(axis=2) / np.where(scale > 0, scale, np.nan))


@dataclass(frozen=True)
class Jackknife:
    """Samples of the times: first all of them, and then each without one group of people or of sentences."""

    samples: Mask  # [samples, times]
    factors: Labels  # for each sample after the first, 0 or 1 for what it leaves out

    @classmethod
    def of(cls, chosen: Mask, sentences: Labels, people: Labels | None, seed: int) -> Self:
        """With too few people, or with none given, intervals hold only for those people."""
        samples, factors = [chosen], []
        for factor, (labels, fewest) in enumerate([(sentences, FEWEST), (people, MIN_PEOPLE)]):
            if labels is not None and len(distinct := np.unique(labels[chosen])) >= fewest:
                groups = np.array_split(np.random.default_rng(seed).permutation(distinct), min(len(distinct), GROUPS))
                samples += [chosen & ~np.isin(labels, group) for group in groups]
                factors += [factor] * len(groups)
        return cls(np.array(samples), np.array(factors, np.intp))

    def estimate(self, values: Floats, lowest: float = -np.inf, highest: float = np.inf) -> Estimate:
        """From a figure's value in each sample. The variances by people and by sentences add up."""
        from scipy import stats

        if np.isnan(whole := float(values[0])):
            return None, None
        parts = [values[1:][(self.factors == factor) & ~np.isnan(values[1:])] for factor in np.unique(self.factors)]
        if not parts or (freedom := min(map(len, parts)) - 1) < 1:
            return whole, None
        margin = stats.t.ppf(0.975, freedom) * np.sqrt(sum((len(part) - 1) * part.var() for part in parts))
        return whole, [max(whole - float(margin), lowest), min(whole + float(margin), highest)]
