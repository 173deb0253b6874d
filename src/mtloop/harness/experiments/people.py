"""What the experiments share whose dialogues come from people, so that one sentence may have several."""

import numpy as np

from mtloop.harness.measures.measure import Logged, Measure
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.experiment import Experiment, ItsRow, attached_metrics, count_attached, count_outcomes
from mtloop.harness.reports.metrics import MS_MEDIAN, MS_P95, PREDICTED_SECONDS, ROUNDS, SCORES, Metric, cost_metric
from mtloop.harness.reports.rounds import Rounds

_GIVEN = {"template": "people's templates", "prefix": "prefix of people's templates"}


class PeopleExperiment(Experiment[ItsRow]):
    """A response that was not logged counts in no figure of responses. Its dialogue still counts in cost."""

    def measures(self, comparison: Comparison) -> list[Measure]:
        return [*super().measures(comparison), Logged()]

    def metrics(self, comparison: Comparison) -> list[Metric]:
        predicted = [PREDICTED_SECONDS] if comparison.reporting.effort else []
        work = [cost_metric(comparison.settings), ROUNDS, *predicted]
        return [*SCORES, *work, MS_MEDIAN, MS_P95, *attached_metrics(comparison)]

    def count(self, row: ItsRow, rounds: Rounds) -> None:
        count_outcomes(row, rounds, len(np.unique(rounds.segments)), kept_if_none_checked=None)
        row.given = _GIVEN.get(rounds.entry.arm.uses, rounds.entry.arm.uses)
        count_attached(row, rounds)
