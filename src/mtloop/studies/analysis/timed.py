"""Imported times as a study. Nobody balanced their design, so all conditions are fitted at once."""

import shlex
from collections.abc import Sequence

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.measures.costs import stored_cost
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import CONSISTENCY, MS_MEDIAN, MS_P95, ROUNDS, Metric
from mtloop.harness.reports.report import Results, record_p
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.bootstrap import crossed_p, resampled_together
from mtloop.studies.analysis.effects import Effect
from mtloop.studies.analysis.experiment import UNTESTED, Figures, StudyExperiment
from mtloop.studies.analysis.rows import StudyRow
from mtloop.studies.analysis.times import Times
from mtloop.studies.timed.settings import EXPERIMENT, TimedSettings

_OF_LIVE_SYSTEMS = (ROUNDS, MS_MEDIAN, MS_P95, CONSISTENCY)


class TimedExperiment(StudyExperiment):
    name = EXPERIMENT
    made_by = "import timed"
    shows_cost = False  # only if it has texts: see `notes`
    kind = "imported times"
    model = "one mixed model of all conditions"
    why_untimed = "These logs have people's times, and no system's latency."
    why_no_curves = "These logs have one draft and one time for a segment, and no rounds: see the page Studies."

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [metric for metric in super().metrics(comparison) if metric not in _OF_LIVE_SYSTEMS]

    def resample(self, rows: Sequence[StudyRow], figures: Figures, baseline: int, comparison: Comparison) -> None:
        """One person's interval is over sentences alone, so it is given only if the run has nobody else."""
        people, seed = len(comparison.settings.editors), comparison.settings.seed
        known = [{key: figure for key, figure in each.items() if len(figure.table)} for each in figures]
        draws = resampled_together(known, people, comparison.run.segments, seed)
        for row, each, drawn in zip(rows, figures, draws, strict=True):
            vars(row).update({key: figure.value for key, figure in each.items()})
            vars(row).update(dict.fromkeys(["kept", *(metric.key for metric in _OF_LIVE_SYSTEMS)]))
            row.intervals = {
                key: np.nanpercentile(values, [2.5, 97.5]).tolist()
                for key, values in drawn.items()
                if len(set(each[key].people)) >= min(people, 2) and len(set(each[key].segments)) >= 2
            }
        for key in (key for key in known[baseline] if key not in UNTESTED):
            found = [
                (row, crossed_p(each[key], known[baseline][key], seed, drawn[key] - draws[baseline][key]))
                for row, each, drawn in zip(rows, known, draws, strict=True)
                if row.baseline and key in each
            ]
            record_p(key, found)

    def effects(self, times: Times, baseline: int) -> list[Effect | None]:
        from mtloop.studies.analysis.joint_effects import JointEffects  # scipy is slow to import

        joint = JointEffects(times.counted(), baseline)
        return [None if one == baseline else joint.effect(one) for one in range(len(times.names))]

    def record_effects(self, rows: Sequence[StudyRow], times: Times, baseline: int) -> None:
        from mtloop.studies.analysis.joint_effects import JointEffects

        super().record_effects(rows, times, baseline)
        joint = JointEffects(times.counted(), baseline)
        for condition, row in enumerate(rows):
            row.confounded_with = joint.confounded_with(condition) if row.baseline else None
            row.effect_without_waiting = None  # no waiting was logged

    def questionnaires(self, comparison: Comparison) -> list[Json]:
        return []

    def notes(self, results: Results[StudyRow]) -> list[str]:
        costed = any(row.value("cost") is not None for row in results.rows) and not results.provenance.forecast
        cost = stored_cost(results.settings.cost).explanation if costed else ""
        return [*super().notes(results), cost, *TimedSettings.of(results.settings.json).accounts()]

    def command(self, run: Run) -> str:
        """A file that may be named after a person stands by its number."""
        settings = TimedSettings.of(run.settings.json)
        words = ["mtloop", *self.made_by.split(), *settings.files, "--pair", settings.pair]
        words += [word for role, name in settings.columns.items() for word in ("--column", f"{role}={name}")]
        words += [word for pool in settings.json.get("pool", ()) for word in ("--pool", pool)]
        for key in ("baseline", "name_pattern", "join", "encoding", "cap", "exclude"):
            words += [f"--{key.replace('_', '-')}", given] if (given := settings.json.get(key)) else []
        return shlex.join([*words, *["--keep-names"] * settings.keep_names])

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return store.count_dialogues(run.id)

    def named_systems(self, comparison: Comparison) -> list[str]:
        """To post-edit a system's draft is not to work with that system."""
        return [""] * len(comparison.entries)

    def scored_text(self, dialogue: Dialogue) -> str | None:
        return dialogue.closing.text or None
