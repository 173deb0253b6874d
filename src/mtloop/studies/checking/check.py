"""`effort check`: the forecast beside the clock of one timed run."""

import logging
from dataclasses import dataclass

from mtloop.harness.core.fields import Json
from mtloop.harness.measures.effort.sketch import was_fitted_on
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.report import Report
from mtloop.studies.analysis.breaks import BreakRule
from mtloop.studies.checking.evidence import Evidence, evidence_of
from mtloop.studies.checking.levels import by_condition, by_engine, by_sentence

EXPERIMENT = "effort check"
NOT_HELD_OUT = (
    "The rates were fitted on sentences of this very run, so this is no test of the forecast: "
    "fit other runs with `mtloop effort fit --fresh`, and give that file as --effort."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ForecastCheck(Report):
    """`rows` are by condition."""

    sentences: list[Json]
    engines: list[Json]


def check_forecast(comparison: Comparison, seed: int) -> ForecastCheck:
    """`comparison` is of a study or of imported times, with the cost `paper`."""
    run, forecast = comparison.run, comparison.forecast
    rule = BreakRule.of(comparison.reporting.cap, comparison.reporting.exclude)
    evidence = evidence_of(comparison, lambda times: rule.applied(times)[0] if rule else times, seed)
    baseline, bases = _baseline(evidence, comparison), evidence.bases
    fitted_on_it = was_fitted_on(forecast.model, evidence.sources)
    if fitted_on_it:
        log.warning("%s", NOT_HELD_OUT)
    return ForecastCheck(
        run=run.id,
        settings={
            "experiment": EXPERIMENT,
            "pair": run.settings.pair,
            "seed": seed,
            "baseline": evidence.times.names[baseline],
            "engines": [evidence.times.names[engine] for engine in evidence.engines],
            "rule": rule and str(rule),
            "held_out": None if fitted_on_it is None else not fitted_on_it,
            **evidence.counts,
        },
        rows=[line.json for one in bases for line in by_condition(evidence, one, baseline, seed)],
        sentences=[line.json for one in bases for line in by_sentence(evidence, one, seed)],
        engines=[line.json for one in bases for line in by_engine(evidence, one, seed)],
        finished=run.finished is not None,
        signatures={"ter": comparison.scores["ter"].published_signature, "forecast": forecast.signature},
        provenance={"forecast": comparison.forecast_provenance},
    )


def _baseline(evidence: Evidence, comparison: Comparison) -> int:
    """Translating from scratch, or else the run's own baseline."""
    name = comparison.baseline().arm.system
    name = next((pool for pool, members in comparison.pools.items() if name in members), name)
    names, tasks = evidence.times.names, evidence.tasks
    return min(range(len(names)), key=lambda at: (tasks[at] != "scratch", names[at] != name))
