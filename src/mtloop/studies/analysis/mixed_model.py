"""A linear mixed model of two conditions, with crossed effects for person and segment (Baayen et al. 2008).

    y = X b + person + person:condition + segment + segment:condition + error

With two conditions, an effect for each person and condition is a slope for each person; likewise for segments.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from mtloop.harness.measures.statistics import Floats, Labels

_STARTS = (0.1, 2.0)  # the likelihood can have a second peak where a variance is zero
_LARGEST_RATIO = 1e6


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    errors: Floats  # their standard errors
    variances: Floats  # of person, person:condition, segment, segment:condition and error


def fit(y: Floats, fixed: Floats, people: Labels, segments: Labels, treated: Labels) -> Fit:
    """By restricted maximum likelihood. `treated` is 0 or 1, and `fixed` must have full rank."""
    model = _Profile(y, fixed, people, segments, treated)
    bounds = [(0, np.log1p(_LARGEST_RATIO))] * 4
    tries = (
        optimize.minimize(model.deviance, np.full(4, start), bounds=bounds, method="L-BFGS-B") for start in _STARTS
    )
    ratios = np.expm1(min(tries, key=lambda found: found.fun).x)
    products = model.weighted_products(ratios)[0]
    covariance = np.linalg.inv(products[:-1, :-1])
    coefficients = covariance @ products[:-1, -1]
    residual = max(products[-1, -1] - coefficients @ products[:-1, -1], 0) / model.freedom
    return Fit(coefficients, np.sqrt(residual * np.diag(covariance)), residual * np.append(ratios, 1))


class _Profile:
    """The likelihood as a function of the four variances over the error's.

    Segments' effects are summed out in closed form, so the work grows only in step with their number.
    """

    def __init__(self, y: Floats, fixed: Floats, people: Labels, segments: Labels, treated: Labels) -> None:
        people, segments = (np.unique(labels, return_inverse=True)[1] for labels in (people, segments))
        self._people, self.freedom = people.max() + 1, len(y) - fixed.shape[1]
        columns = sparse.hstack([_indicators(2 * people + treated, 2 * self._people), fixed, y[:, None]]).tocsr()
        cells = _indicators(2 * segments + treated, 2 * (segments.max() + 1))
        self._products = (columns.T @ columns).toarray()
        self._sums = (cells.T @ columns).toarray()  # [segments × 2, columns]
        self._counts = np.asarray(cells.sum(axis=0)).ravel()

    def deviance(self, scaled_ratios: Floats) -> float:
        products, log_determinant = self.weighted_products(np.expm1(scaled_ratios))
        explained = products[:-1, -1] @ np.linalg.solve(products[:-1, :-1], products[:-1, -1])
        residual = max(products[-1, -1] - explained, 1e-12)
        return float(log_determinant + np.linalg.slogdet(products[:-1, :-1])[1] + self.freedom * np.log(residual))

    def weighted_products(self, ratios: Floats) -> tuple[Floats, float]:
        """[X y]' V⁻¹ [X y] and log |V|, by Woodbury's identity, one layer of effects after another."""
        person, person_slope, segment, segment_slope = ratios
        shrunk = 1 / (1 + segment_slope * self._counts)
        sums = (self._sums * shrunk[:, None]).reshape(-1, 2, self._sums.shape[1]).sum(axis=1)
        spread = 1 + segment * (self._counts * shrunk).reshape(-1, 2).sum(axis=1)
        products = self._products - segment_slope * (self._sums.T * shrunk) @ self._sums
        products -= segment * (sums.T / spread) @ sums
        size = 2 * self._people
        covariance = np.kron(np.eye(self._people), person + person_slope * np.eye(2))
        inner, across = np.eye(size) + covariance @ products[:size, :size], products[:size, size:]
        remaining = products[size:, size:] - across.T @ np.linalg.solve(inner, covariance @ across)
        return remaining, float(np.log(spread).sum() - np.log(shrunk).sum() + np.linalg.slogdet(inner)[1])


def _indicators(labels: Labels, width: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)), (len(labels), width))
