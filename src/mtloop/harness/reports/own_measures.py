"""Applies a user's cost and metrics to a run, and stores the values, so that no later report needs their code."""

from collections.abc import Sequence
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.measures.costs import CostChoice, required_cost
from mtloop.harness.plugins.scorers import Metrics, OwnMetric, load_metrics
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.store.cache import being_scored
from mtloop.harness.store.runs import Provenance, Run, Store
from mtloop.harness.store.scores import attach_metric, attached_scores


class OwnMeasures:
    """The cost and the metrics of a new run. They load at once, so that a fault shows before any work is done."""

    def __init__(self, cost: CostChoice, metrics: Metrics = ()) -> None:
        self.cost, self._named = required_cost(cost), cost if isinstance(cost, str) else None
        self.metrics = load_metrics(metrics)

    def noted_in(self, provenance: Provenance) -> Provenance:
        if self.cost.is_own:
            provenance.cost = {"named": self._named, "version": self.cost.version}
        return provenance

    def applied_to(self, store: Store, run: Run, experiment: Experiment[Any], reporting: Json) -> Comparison:
        attach_metrics(store, run, experiment, self.metrics)
        comparison = experiment.comparison(store, [store.run(run.id)], **reporting | {"cost": self.cost})
        if comparison.runs_own_cost:
            comparison.store_own_cost(wait=True)
        return comparison


def attach_metrics(store: Store, run: Run, experiment: Experiment[Any], metrics: Sequence[OwnMetric]) -> None:
    """Each takes the place of an earlier metric of its name, but never of imported scores."""
    for metric in metrics:
        if metric.name in attached_scores(store, [run.id]) and metric.name not in run.provenance.metrics:
            raise InputError(f"Run {run.id} has imported scores named {metric.name}: add ,name=OTHER to --metric.")
        values: dict[int, float] = {}
        with being_scored(store, [run]), progress_bar(metric.name, store.count_dialogues(run.id)) as advance:
            for portion in (portion for arm in store.arms(run.id) for portion in store.portions(arm.id)):
                texts = {
                    identity: (dialogue.segment.source, text, dialogue.segment.reference)
                    for identity, dialogue in portion.items()
                    if (text := experiment.scored_text(dialogue)) is not None
                    and (dialogue.segment.reference or not metric.needs_references)
                }
                if texts:
                    values.update(zip(texts, metric.score(*zip(*texts.values(), strict=True)), strict=True))
                advance(len(portion))
        if metric.needs_references and not values and store.count_dialogues(run.id):
            raise InputError(f"The metric {metric.name} needs references, and run {run.id} has none: leave it out.")
        attach_metric(store, run.id, metric.name, metric.described, values)
