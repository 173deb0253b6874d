"""The effect of each condition in a design that nobody balanced, and what that design confounds it with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mtloop.harness.measures.statistics import Labels
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS, Effect, estimated, unknown
from mtloop.studies.analysis.joint_model import JACKKNIFE_GROUPS, JointFit, Observations, fit_jointly
from mtloop.studies.analysis.times import Times


class Overlap:
    """Which people, sentences or documents each condition has, and which conditions they link.

    Two conditions are linked if they share `enough` of them, or if a chain of such conditions leads from one to the
    other. One stray "OK" in two documents links nothing.
    """

    def __init__(self, labels: Labels, conditions: Labels, count: int, enough: int = 1) -> None:
        shape = count, int(labels.max(initial=0)) + 1
        has = sparse.csr_matrix((np.ones(len(labels)), (conditions, labels)), shape).sign()
        self.shared = (has @ has.T).toarray().astype(int)
        self.sizes = np.diag(self.shared)
        self._parts = connected_components(self.shared >= enough, directed=False)[1]
        # How many there are beyond one for each set of linked conditions, to tell how much they differ by.
        self.spare = len(np.unique(labels)) - len(np.unique(self._parts[self.sizes > 0]))

    def links(self, ours: int, theirs: int) -> bool:
        return bool(self._parts[ours] == self._parts[theirs])


@dataclass(frozen=True)
class JointEffects:
    times: Times  # none of which is excluded
    baseline: int

    @cached_property
    def fit(self) -> JointFit:
        """Short segments take longer for each word, so length is a covariate and not a divisor."""
        times = self.times
        y, lengths = np.log(np.maximum(times.ms, 1)), np.log(times.words)[:, None]
        return fit_jointly(Observations(y, lengths, times.conditions, times.people, times.segments, times.documents))

    def confounded_with(self, condition: int) -> list[str]:
        """What differs between this condition and the baseline, with nothing to link the two."""
        pair = condition, self.baseline
        if not self._people.sizes[list(pair)].all():
            return []
        text = "documents" if self.times.documents.any() and not self._documents.shared[pair] else "sentences"
        return ["people"] * (not self._people.links(*pair)) + [text] * (not self._segments.links(*pair))

    def effect(self, condition: int) -> Effect:
        pair, confounds = (condition, self.baseline), self.confounded_with(condition)
        shared = int(self._people.shared[pair]), int(self._segments.shared[pair])
        if why := self._why_unknown(condition):
            return unknown(*shared, why)
        people, segments = (int(overlap.sizes[list(pair)].min()) for overlap in (self._people, self._segments))
        # The effect is a mean over people and over texts, so the fewest of them set the degrees of freedom.
        freedoms, error = [segments - 1], self.fit.model_error(*pair)
        if "people" in confounds:
            freedoms.append(self._people.spare)
        if "documents" in confounds:
            freedoms.append(self._documents.spare)
        if people >= MIN_PEOPLE:
            freedoms.append(min(people, JACKKNIFE_GROUPS) - 1)
            error = max(error, self.fit.jackknife_error(*pair))
        if error < 1e-6:
            return unknown(*shared, "Too little data: the times do not vary.")
        note = " ".join(self._cautions(confounds, people)) or None
        return estimated(*shared, self.fit.difference(*pair), error, min(freedoms), note)

    def _why_unknown(self, condition: int) -> str | None:
        ours, baseline = self._segments.sizes[[condition, self.baseline]]
        needs = f"Too little data: an effect needs {MIN_SEGMENTS} segments under each condition"
        if baseline < MIN_SEGMENTS:
            return f"{needs}, and the baseline has {baseline}. Choose another with --baseline, or use --pool."
        if ours < MIN_SEGMENTS:
            return f"{needs}, and this one has fewer."
        confounds = self.confounded_with(condition)
        for what, one, overlap in (("people", "person", self._people), ("documents", "document", self._documents)):
            if what in confounds and overlap.spare < 1:
                return (
                    f"It has another {one} than the baseline, and only one, so the two cannot be told apart: "
                    f"the difference in speed may be all the {one}'s."
                )
        return None

    def _cautions(self, confounds: list[str], people: int) -> Iterator[str]:
        if confounds:
            what = " and ".join(confounds)
            yield (
                f"It has other {what} than the baseline, and no condition links them, so the effect is confounded: "
                f"it holds only if the {what} were shared out at random."
            )
        if people < MIN_PEOPLE and "people" not in confounds:
            yield f"It or the baseline has fewer than {MIN_PEOPLE} people, so the effect holds only for them."

    @cached_property
    def _people(self) -> Overlap:
        return Overlap(self.times.people, self.times.conditions, len(self.times.names))

    @cached_property
    def _segments(self) -> Overlap:
        return Overlap(self.times.segments, self.times.conditions, len(self.times.names), MIN_SEGMENTS)

    @cached_property
    def _documents(self) -> Overlap:
        """A sentence that recurs is stored under its first document, so a condition needs several to have that one."""
        times = self.times
        segments = np.unique(np.column_stack([times.documents, times.conditions, times.segments]), axis=0)
        cells, sizes = np.unique(segments[:, :2], axis=0, return_counts=True)
        even_share = np.bincount(segments[:, 0])[cells[:, 0]] / len(times.names)
        documents, conditions = cells[sizes >= np.minimum(MIN_SEGMENTS, even_share)].T
        return Overlap(documents, conditions, len(times.names))
