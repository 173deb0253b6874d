"""A linear mixed model of all conditions at once, for designs that are not balanced.

y = condition + covariates + person + document + segment + segment:condition + error
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, optimize, sparse

from mtloop.harness.measures.statistics import Floats, Labels

_STARTS = (0.1, 1.0)  # the likelihood can have a second peak where a variance is zero
_LARGE = 10_000  # with more times than this, one start will do
_LARGEST_RATIO = 1e6
_DENSE_FROM = 0.05  # the share of cells filled from which a dense product is quicker
JACKKNIFE_GROUPS = 20  # more people than this are left out in groups


@dataclass(frozen=True)
class Observations:
    """One entry for each time."""

    y: Floats
    covariates: Floats  # a column for each
    conditions: Labels
    people: Labels
    segments: Labels
    documents: Labels  # the same for all times of one segment

    def among(self, chosen: Labels) -> Self:
        return type(self)(**{name: values[chosen] for name, values in vars(self).items()})


@dataclass(frozen=True)
class JointFit:
    """Conditions are at their numbers, with NaN for one that does not occur."""

    means: Floats
    covariance: Floats
    variances: dict[str, float]  # by term, and "error". A term that the design cannot show is absent.
    jackknife: Floats  # the means again, with a row for each person, or group of people, that is left out

    def difference(self, ours: int, theirs: int) -> float:
        return float(self.means[ours] - self.means[theirs])

    def model_error(self, ours: int, theirs: int) -> float:
        """The difference's standard error, if a condition suits all people alike."""
        variance = self.covariance[ours, ours] + self.covariance[theirs, theirs] - 2 * self.covariance[ours, theirs]
        return float(np.sqrt(max(variance, 0)))

    def jackknife_error(self, ours: int, theirs: int) -> float:
        """The difference's standard error from how much it depends on who took part."""
        differences = self.jackknife[:, ours] - self.jackknife[:, theirs]
        known = differences[~np.isnan(differences)]
        return float(np.sqrt((len(known) - 1) * known.var())) if len(known) else 0.0


def fit_jointly(seen: Observations) -> JointFit:
    """By restricted maximum likelihood. The jackknife keeps the variances of the whole."""
    terms, width = _terms(seen), int(seen.conditions.max()) + 1
    model = _Model(seen, terms)

    def by_term(scaled: Floats) -> dict[str, float]:
        return dict(zip(terms, np.expm1(scaled).tolist(), strict=True))

    bounds = [(0, np.log1p(_LARGEST_RATIO))] * len(terms)
    tries = (
        optimize.minimize(
            lambda scaled: model.deviance(by_term(scaled)) / np.sqrt(len(seen.y)),  # or its first steps are wild
            np.full(len(terms), start),
            bounds=bounds,
            method="L-BFGS-B",
            options={"eps": 1e-7},
        )
        for start in _STARTS[: 1 if len(seen.y) > _LARGE else None]
    )
    ratios = by_term(min(tries, key=lambda found: found.fun).x) if terms else {}
    groups = _numbered(seen.people) % JACKKNIFE_GROUPS
    others = (seen.among(np.flatnonzero(groups != group)) for group in range(groups.max() + 1) if groups.any())
    jackknife = np.array([_Model(rest, terms).solved(ratios, width)[0] for rest in others]).reshape(-1, width)
    means, covariance, error = model.solved(ratios, width)
    variances = {name: error * ratio for name, ratio in ratios.items()} | {"error": error}
    return JointFit(means, covariance, variances, jackknife)


def _text_groups(seen: Observations) -> dict[str, Labels]:
    """Each lies within the next."""
    cells = seen.segments * (seen.conditions.max() + 1) + seen.conditions
    groups = {"segment_condition": cells, "segment": seen.segments, "document": seen.documents}
    return {name: _numbered(labels) for name, labels in groups.items()}


def _terms(seen: Observations) -> list[str]:
    """Those whose variance the design can tell from the others'."""
    groups, people, conditions = _text_groups(seen), _numbered(seen.people), _numbered(seen.conditions)
    if groups["segment_condition"].max() == groups["segment"].max():
        del groups["segment_condition"]
    terms, finest = [], len(people) - 1
    for name, labels in groups.items():
        if labels.max() < finest and _varies_within(labels, conditions):
            terms.append(name)
            finest = int(labels.max())
    return terms + ["person"] * (int(people.max()) + 1 < len(people) and _varies_within(people, conditions))


class _Model:
    """The likelihood as a function of each term's variance over the error's.

    The terms of the text are summed out in closed form, so the work grows only in step with the number of segments.
    What is left is a matrix with a row for each person.
    """

    def __init__(self, seen: Observations, terms: Sequence[str]) -> None:
        self._occurring, conditions = np.unique(seen.conditions, return_inverse=True)
        people, covariates = _members(_numbered(seen.people)).T, _independent(seen.covariates, conditions)
        self._people, self._mean = people.shape[1], seen.y.mean()
        self._freedom = max(len(seen.y) - len(self._occurring) - covariates.shape[1], 1)
        sums = sparse.hstack([people, _members(conditions).T, covariates, (seen.y - self._mean)[:, None]]).tocsr()
        self._products = _gram(sums)
        self._sums, self._counts = sums, np.ones(len(seen.y))
        self._layers: dict[str, sparse.csr_matrix] = {}  # which groups of the layer below are in each of its own
        below = np.arange(len(seen.y))
        for name, groups in _text_groups(seen).items():
            if name in terms:
                self._layers[name], below = _members(_parents(below, groups)), groups

    def deviance(self, ratios: Mapping[str, float]) -> float:
        products, log_determinant = self._weighted_products(ratios)
        explained = products[:-1, -1] @ np.linalg.solve(products[:-1, :-1], products[:-1, -1])
        residual = max(products[-1, -1] - explained, 1e-12)
        return float(log_determinant + np.linalg.slogdet(products[:-1, :-1])[1] + self._freedom * np.log(residual))

    def solved(self, ratios: Mapping[str, float], width: int) -> tuple[Floats, Floats, float]:
        """The means of `width` conditions, their covariance, and the error's variance."""
        products, count = self._weighted_products(ratios)[0], len(self._occurring)
        inverse = np.linalg.inv(products[:-1, :-1])
        coefficients = inverse @ products[:-1, -1]
        error = float(max(products[-1, -1] - coefficients @ products[:-1, -1], 0) / self._freedom)
        means, covariance = np.full(width, np.nan), np.full((width, width), np.nan)
        means[self._occurring] = coefficients[:count] + self._mean
        covariance[np.ix_(self._occurring, self._occurring)] = error * inverse[:count, :count]
        return means, covariance, error

    def _weighted_products(self, ratios: Mapping[str, float]) -> tuple[Floats, float]:
        """[X y]' V⁻¹ [X y] and log |V|, by Woodbury's identity, one layer of effects after another."""
        products, log_determinant, sums, counts = self._products.copy(), 0.0, self._sums, self._counts
        for name, members in self._layers.items():
            sums, counts = members @ sums, members @ counts
            shrunk = 1 / (1 + ratios[name] * counts)
            products -= _gram(_scaled(sums, np.sqrt(ratios[name] * shrunk)))
            sums, counts = _scaled(sums, shrunk), counts * shrunk
            log_determinant -= np.log(shrunk).sum()
        size, ratio = self._people, ratios.get("person", 0.0)
        lower = linalg.cholesky(np.eye(size) + ratio * products[:size, :size], lower=True)
        across = linalg.solve_triangular(lower, products[:size, size:], lower=True)
        log_determinant += 2 * np.log(np.diag(lower)).sum()
        return products[size:, size:] - ratio * across.T @ across, float(log_determinant)


def _numbered(labels: Labels) -> Labels:
    return np.unique(labels, return_inverse=True)[1]


def _members(groups: Labels) -> sparse.csr_matrix:
    """A row for each group, with a 1 for each of its members."""
    return sparse.csr_matrix((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _parents(inner: Labels, outer: Labels) -> Labels:
    """For each inner group, the outer one that it lies in."""
    return outer[np.unique(inner, return_index=True)[1]]


def _varies_within(groups: Labels, conditions: Labels) -> bool:
    """If each condition has only one group, the conditions' means leave nothing to tell its variance from."""
    return bool(len(np.unique(groups * (conditions.max() + 1) + conditions)) > conditions.max() + 1)


def _independent(covariates: Floats, conditions: Labels) -> Floats:
    """Centred, and without those that the conditions and the earlier ones already determine."""
    means = (_members(conditions) @ covariates) / np.bincount(conditions)[:, None]
    left, kept = covariates - means[conditions], list[int]()
    for column in range(covariates.shape[1]):
        if np.linalg.matrix_rank(left[:, [*kept, column]], tol=1e-6) > len(kept):
            kept.append(column)
    return np.asarray((covariates - covariates.mean(axis=0))[:, kept])


def _scaled(rows: sparse.csr_matrix, factors: Floats) -> sparse.csr_matrix:
    data = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return sparse.csr_matrix((data, rows.indices, rows.indptr), rows.shape)


def _gram(rows: sparse.csr_matrix) -> Floats:
    if rows.nnz < _DENSE_FROM * rows.shape[0] * rows.shape[1]:
        return np.asarray((rows.T @ rows).toarray())
    dense = rows.toarray()
    return np.asarray(dense.T @ dense)
