"""The noise of a stored run of people: a study, or imported times."""

from dataclasses import replace

from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.breaks import BreakRule, decisive
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS
from mtloop.studies.analysis.experiment import baseline_among
from mtloop.studies.analysis.times import times_in
from mtloop.studies.analysis.work import pools_of
from mtloop.studies.planning.noise import Noise, fitted_noise, public_noise, residual_noise


def pilot_noise(store: Store, run: Run) -> Noise:
    """With the run's own pools and rule for breaks, as its report has them."""
    comparison, name = Comparison(store, [run]), f"Run {run.id}"
    pools, rule = pools_of(comparison), BreakRule.of(comparison.reporting.cap, comparison.reporting.exclude)
    times = rule.applied(times_in(pools))[0] if rule else times_in(pools)
    conditions = [times.under(number).timings() for number in range(len(pools))]
    baseline = conditions[baseline_among(pools, comparison)]
    others = [one for one in conditions if one is not baseline]
    if found := fitted_noise(name, baseline, others) or residual_noise(name, conditions, public_noise()):
        if long := sum(one.times for one in decisive(times)):
            said = f"Very long times in it: {long:,}. If they are breaks, the noise is too high and the power too low."
            return replace(found, caveat=f"{found.caveat} {said}".strip())
        return found
    raise InputError(
        f"Run {run.id} has too few times that differ for a pilot, which takes {MIN_PEOPLE} people and "
        f"{MIN_SEGMENTS} segments: let more people finish, or leave out --from-run."
    )
