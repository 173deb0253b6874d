"""The chance that a study's test of time (analysis/effects.py) finds an effect.

Fitting the mixed model to thousands of made-up studies would take minutes for each design. In a balanced design the
fit depends only on the estimate and on three mean squares, whose distributions are known, so the power is a sum
over those. tests/benchmarks/study_power.py compares it with the fitted model's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from mtloop.harness.measures.statistics import Floats
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS
from mtloop.studies.design.assignment import assigned
from mtloop.studies.planning.noise import Noise

_LEVEL = 0.05
_STEPS = 40, 20, 10  # quantiles of the mean squares of people, segments and error; fewer where it has less spread


@dataclass(frozen=True)
class Contrast:
    """What a design has for comparing one condition with the baseline."""

    people: int  # under both conditions, as are the segments
    segments: int
    conditions: int
    error_weight: float  # the variance of the estimate, for a residual variance of 1
    error_freedom: int

    @classmethod
    def balanced(cls, participants: int, segments: int, conditions: int) -> Self:
        """With a block for each condition."""
        sizes = [(segments + number) // conditions for number in range(conditions)]
        return cls.weakest(participants, sizes, conditions, seed=0)

    @classmethod
    def weakest(cls, participants: int, block_sizes: Sequence[int], conditions: int, seed: int) -> Self:
        """Of the conditions, as the study would assign them. They differ only if the design is not balanced."""
        given = np.empty((participants, len(block_sizes)), np.intp)  # the condition of each person and block
        for slot in range(participants):
            blocks, its_conditions = zip(*assigned(slot, conditions, len(block_sizes), seed), strict=True)
            given[slot, list(blocks)] = its_conditions
        sizes = np.array(block_sizes)
        each = [cls._of(given == number, given == 0, sizes, conditions) for number in range(1, conditions)]
        return max(each, key=lambda contrast: (not contrast.is_tested, contrast.error_weight))

    @classmethod
    def _of(cls, ours: Floats, baseline: Floats, sizes: Floats, conditions: int) -> Self:
        by_person = np.array([ours @ sizes, baseline @ sizes])
        by_segment = np.repeat([ours.sum(axis=0), baseline.sum(axis=0)], sizes.astype(np.intp), axis=1)
        people, segments = (int(counts.all(axis=0).sum()) for counts in (by_person, by_segment))
        if not people or not segments:
            return cls(people, segments, conditions, np.inf, 0)
        times = int(by_person.sum())
        weight = 4 / times / _evenness(by_person) / _evenness(by_segment)
        freedom = times - np.count_nonzero(by_segment) - 2 * max(people - conditions, 0)
        return cls(people, segments, conditions, weight, int(freedom))

    @property
    def is_tested(self) -> bool:
        return self.people >= MIN_PEOPLE and self.segments >= MIN_SEGMENTS

    def power(self, percent: float, noise: Noise) -> float:
        """If this condition changes time by `percent`, and no other does: so it has to pass Holm's first step."""
        if not self.is_tested:
            return 0.0
        return chance_beyond(self.margins(noise), percent, sum(self.variances(noise)))

    def variances(self, noise: Noise) -> tuple[float, float, float]:
        """What people, segments and error each add to the variance of the estimate."""
        error = noise.residual**2 * self.error_weight
        return noise.by_person**2 / self.people, noise.by_segment**2 / self.segments, error

    def margins(self, noise: Noise) -> Floats:
        """Equally likely values of what an estimate must exceed to be significant."""
        limit = special.stdtrit(min(self.people, self.segments) - 1, 1 - _LEVEL / 2 / (self.conditions - 1))
        return np.asarray(limit * np.sqrt(self._estimated_variances(*self.variances(noise))))

    def _estimated_variances(self, person: float, segment: float, error: float) -> Floats:
        """The squared standard errors that the fit may report."""
        # People with one order of conditions share their blocks, so a difference between orders tells of the blocks.
        freedoms = max(self.people - self.conditions, 1), self.segments - 1, self.error_freedom
        if self.error_freedom < 1:  # one time for each segment and condition, so their variances are one
            squares = _mean_squares((person + segment + error, segment + error), freedoms[:2])
            return np.asarray(np.maximum(squares[0], np.average(squares, axis=0, weights=freedoms[:2])))
        squares = _mean_squares((person + error, segment + error, error), freedoms)
        # No variance is fitted below zero: a mean square under the error's is pooled with it.
        pools = [
            np.multiply(freedoms, (with_people, with_segments, 1)) for with_people in (0, 1) for with_segments in (0, 1)
        ]
        pooled = np.min([np.average(squares, axis=0, weights=pool) for pool in pools], axis=0)
        return np.asarray(np.maximum(squares[0], pooled) + np.maximum(squares[1], pooled) - pooled)


def chance_beyond(margins: Floats, percent: float, variance: float) -> float:
    """That an estimate with this variance lies further from 0 than its margin."""
    change, deviation = np.log1p(percent / 100), np.sqrt(variance)
    return float(np.mean(special.ndtr((change - margins) / deviation) + special.ndtr((-change - margins) / deviation)))


def _evenness(counts: Floats) -> float:
    """1 if each column has as many times under one condition as under the other, and less if not."""
    ours, theirs = counts
    return float(4 * np.sum(ours * theirs / np.maximum(ours + theirs, 1)) / counts.sum())


def _mean_squares(means: Sequence[float], freedoms: Sequence[int]) -> Floats:
    """[sources, combinations of their quantiles]. Each is a scaled chi-square."""
    axes = [
        mean * special.chdtri(freedom, (np.arange(steps) + 0.5) / steps) / freedom
        for mean, freedom, steps in zip(means, freedoms, _STEPS, strict=False)
    ]
    return np.array([grid.ravel() for grid in np.meshgrid(*axes)])
