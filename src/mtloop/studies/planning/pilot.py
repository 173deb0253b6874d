"""The noise of a stored run of people: a study, or imported times."""

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS, Timings
from mtloop.studies.analysis.work import works_of
from mtloop.studies.planning.noise import Noise, fitted_noise, public_noise, residual_noise
from mtloop.studies.study import is_study


def pilot_noise(store: Store, run: Run) -> Noise:
    if not is_study(run):
        raise InputError(f"Run {run.id} has no people's times: give --from-run a study, or a run of `import timed`.")
    comparison, name = Comparison(store, [run]), f"Run {run.id}"
    conditions = [
        Timings(
            work.people,
            work.segments.astype(np.intp),
            np.array([e.position for e in work.efforts], float),
            np.maximum(work.effort("ms"), 1) / work.words,
        )
        for work in works_of(comparison)
    ]
    baseline = conditions[comparison.entries.index(comparison.baseline())]
    others = [one for one in conditions if one is not baseline]
    if found := fitted_noise(name, baseline, others) or residual_noise(name, conditions, public_noise()):
        return found
    raise InputError(
        f"Run {run.id} has too few times that differ for a pilot, which takes {MIN_PEOPLE} people and "
        f"{MIN_SEGMENTS} segments: let more people finish, or leave out --from-run."
    )
