"""A study as an experiment: a row for each condition (Xiao et al. 2022, Table 4).

docs/reference/study-data.md defines each key.
"""

import logging
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.measures.measure import Facts, Measure
from mtloop.harness.measures.statistics import Labels, holm
from mtloop.harness.reports.breakdown import SegmentTraits, segment_means
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.experiment import Experiment, attached_metrics
from mtloop.harness.reports.forecasts import count_forecast
from mtloop.harness.reports.metrics import (
    BLEU,
    CONSISTENCY,
    MS_MEDIAN,
    MS_P95,
    ROUNDS,
    SCORES,
    Metric,
    cost_metric,
)
from mtloop.harness.reports.report import Report, Results, record_p
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.tables import AnyTable
from mtloop.harness.reports.verdict import Finding, sureness
from mtloop.harness.store.cache import measure_ahead
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import planned_dialogues
from mtloop.studies.analysis import aids, exports, suggestions, tables
from mtloop.studies.analysis.bootstrap import CrossedFigure, crossed_p
from mtloop.studies.analysis.breaks import BreakRule, decisive, outliers
from mtloop.studies.analysis.effects import Effect, effect
from mtloop.studies.analysis.people import by_person
from mtloop.studies.analysis.questionnaires import summaries
from mtloop.studies.analysis.rows import (
    AWAY,
    HTER,
    KEYSTROKES,
    LONG_PAUSES,
    QUEUE,
    SHORT_PAUSES,
    SPEED,
    SPEED_WITHOUT_WAITING,
    WAITING,
    StudyRow,
    WithoutRule,
)
from mtloop.studies.analysis.times import MS_PER_HOUR, Times, pace, per_word, time_saved, times_in
from mtloop.studies.analysis.work import Accepted, FirstAgainstAccepted, Pool, Work, pools_of, segment_facts, works_of
from mtloop.studies.design.design import Design
from mtloop.studies.document import pending_note, pending_segments
from mtloop.studies.study import Study

Figures = Sequence[Mapping[str, CrossedFigure]]  # for each row, by key

UNTESTED = (SPEED.key, SPEED_WITHOUT_WAITING.key, CONSISTENCY.key)  # by the bootstrap: time has its model
_PLAINEST_FIRST = ("post-edit", "interactive", "scratch", "complete")

log = logging.getLogger(__name__)


class StudyExperiment(Experiment[StudyRow]):
    name = "study"
    made_by = "study create"
    row_type = StudyRow
    headline_key = SPEED.key
    of_people = True
    first_wait = 1
    draft_quality = "Draft's HTER"  # a study may have no references
    lowest_p = 0.0  # its tests are t tests, which have no floor
    time_note = ""
    test_note = "Each p has Holm's correction for the number of conditions, and the intervals have none."
    unfinished_note = "Not everyone has finished."
    kind: ClassVar[str] = "study"  # in its title
    model: ClassVar[str] = "a mixed model"

    def rounds(self, comparison: Comparison, entry: Entry) -> Work:
        return Work(comparison, entry)

    def measures(self, comparison: Comparison) -> list[Measure]:
        scores = comparison.scores.values() if segment_facts(comparison).referenced.any() else ()
        cost = comparison.forecast.counts if comparison.cost.definition.is_forecast else comparison.cost
        return [Facts(), cost, FirstAgainstAccepted(comparison.scores["ter"]), *map(Accepted, scores)]

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [
            *(SPEED, SPEED_WITHOUT_WAITING, KEYSTROKES, SHORT_PAUSES, LONG_PAUSES, WAITING, QUEUE, AWAY),
            *(cost_metric(comparison.settings), ROUNDS, MS_MEDIAN, MS_P95, HTER, *SCORES),
            *attached_metrics(comparison),
            CONSISTENCY,
            *suggestions.metrics_of(comparison),
            *aids.metrics_of(comparison),
        ]

    def count(self, row: StudyRow, rounds: Rounds) -> None:
        """Adds to the row, as a pool has several conditions."""
        row.segments += len(rounds)
        assert isinstance(rounds, Work)
        row.failed += int(rounds.has_failed.sum())
        for name in rounds.comparison.attached:
            key = f"scored_{name}"
            row.record(key, (row.value(key) or 0) + int((~np.isnan(rounds.attached(name))).sum()))

    def report(self, comparison: Comparison) -> Report:
        report = super().report(comparison)
        if warning := tables.decisive_warning(self.results(report).rows):
            log.warning("%s", warning)
        return report

    def make_report(self, comparison: Comparison) -> Report:
        """People vary as well as segments, so both are resampled, and time has a mixed model."""
        rule = BreakRule.of(comparison.reporting.cap, comparison.reporting.exclude)
        with progress_bar("Scoring", len(comparison.entries)) as advance:
            for entry in comparison.entries:
                measure_ahead(comparison.store, entry.arm.id, self.measures(comparison))
                advance(1)
        pools = pools_of(comparison)
        measured, rows = times_in(pools), [self._row(pool, comparison) for pool in pools]
        times, over = rule.applied(measured) if rule else (measured, None)
        baseline = baseline_among(pools, comparison)
        for row in rows:
            row.group, row.baseline, row.p = "", None if row is rows[baseline] else rows[baseline].label, {}
        figures = [self._figures(pool, times.under(number), comparison) for number, pool in enumerate(pools)]
        self.resample(rows, figures, baseline, comparison)
        _record_pace(rows, times, figures, baseline)
        _record_pending(rows, comparison)
        flagged = [outlier.condition for outlier in outliers(measured)]
        for row, found in zip(rows, decisive(times), strict=True):
            row.outliers = flagged.count(row.condition)
            row.decisive_times, row.words_per_hour_without_decisive = found
        self.record_effects(rows, times, baseline)
        if over is not None:
            self._record_without_rule(
                rows, measured, np.bincount(measured.conditions[over], minlength=len(rows)), baseline
            )
        return comparison.report(rows, self.questionnaires(comparison))

    def _row(self, pool: Pool, comparison: Comparison) -> StudyRow:
        row = StudyRow.of(pool.works[0].entry.identity)
        if pool.name in comparison.pools:
            row.system, row.label, row.pooled = pool.name, pool.name, [work.name for work in pool.works]
        row.condition, row.task = pool.name, pool.task
        row.participants = len({editor for work in pool.works for editor in work.editors})
        checked = np.concatenate([work.matched[~np.isnan(work.matched)] for work in pool.works])
        row.segments, row.failed, row.kept = 0, 0, float(checked.mean()) if len(checked) else 1.0
        for work in pool.works:
            self.count(row, work)
        if pool.task == "complete":  # a suggestion that breaks the text is never shown, and counts as failed
            row.kept = None
        count_forecast(row, *pool.works)
        return row

    def _figures(self, pool: Pool, times: Times, comparison: Comparison) -> dict[str, CrossedFigure]:
        ms = {SPEED: times.ms, SPEED_WITHOUT_WAITING: times.working_ms}
        return {
            metric.key: times.figure(per_word(ms[metric], times.words) if metric in ms else pool.values(metric))
            for metric in self.metrics(comparison)
        }

    def resample(self, rows: Sequence[StudyRow], figures: Figures, baseline: int, comparison: Comparison) -> None:
        """Records each figure with its interval, and its p against the baseline."""
        seed = comparison.settings.seed
        for row, its_figures in zip(rows, figures, strict=True):
            row.record_figures(its_figures, seed)
        others = [(row, its_figures) for row, its_figures in zip(rows, figures, strict=True) if row.baseline]
        for key in (key for key in figures[baseline] if key not in UNTESTED):
            record_p(key, [(row, crossed_p(ours[key], figures[baseline][key], seed)) for row, ours in others])

    def effects(self, times: Times, baseline: int) -> list[Effect | None]:
        """One for each row, with p not yet corrected."""
        timings = [times.under(condition).timings() for condition in range(len(times.names))]
        return [None if ours is timings[baseline] else effect(ours, timings[baseline]) for ours in timings]

    def record_effects(self, rows: Sequence[StudyRow], times: Times, baseline: int) -> None:
        counted, left_out = (_corrected(self.effects(one, baseline)) for one in (times, times.without_waiting()))
        for row, with_waiting, without in zip(rows, counted, left_out, strict=True):
            row.effect, row.effect_without_waiting = with_waiting, without
            for speed, found in ((SPEED, row.effect), (SPEED_WITHOUT_WAITING, row.effect_without_waiting)):
                if found and found["p"] is not None:
                    row.p[speed.key] = found["p"]

    def _record_without_rule(self, rows: Sequence[StudyRow], measured: Times, over: Labels, baseline: int) -> None:
        paces = [pace(measured.under(condition)) for condition in range(len(rows))]
        effects = _corrected(self.effects(measured, baseline))
        for row, ours, changed, its_effect in zip(rows, paces, over, effects, strict=True):
            row.effect_without_rule = its_effect
            row.over_limit, saved = int(changed), time_saved(ours, paces[baseline])
            row.without_rule = WithoutRule(
                seconds=ours["seconds"], words_per_hour=ours["words_per_hour"], time_saved=saved
            )

    def questionnaires(self, comparison: Comparison) -> list[Json]:
        return summaries(comparison.store, Study.open(comparison.store, comparison.run.id))

    def tables(self, results: Results[StudyRow]) -> list[AnyTable]:
        return tables.study_tables(results, self.kind, self.model)

    def notes(self, results: Results[StudyRow]) -> list[str]:
        return [
            pending_note(sum(row.segments_pending for row in results.rows)),
            tables.decisive_warning(results.rows),
            *tables.effect_notes(results.rows),
            *tables.column_notes(results),
            *suggestions.suggestion_notes(results),
            *aids.aids_notes(results.rows),
        ]

    def closing_notes(self, results: Results[StudyRow]) -> Iterator[str]:
        for change in results.provenance.engine_changes:
            yield (
                f"The int8 engine of {change['system']} changed on {change['time'][:10]}, after "
                f"{change['dialogues_before']:,} of its segments. Later waits and texts may differ from earlier ones."
            )
        if any(row.outliers for row in results.rows):
            counted = "They count, unless the rule applies to them" if tables.rule_of(results) else "They count"
            yield f"Outliers are times far from a person's usual. {counted}: the dashboard lists them."

    def criteria(self, results: Results[StudyRow]) -> list[Metric]:
        cost, bleu, chrf, ter, *attached = super().criteria(results)
        return [SPEED, cost, bleu, chrf, ter, KEYSTROKES, *attached]

    def verdict(self, report: Report, metric: Metric, group: str) -> str:
        rows = self.results(report).rows
        if metric is SPEED and len(rows) == 1 and (speed := rows[0].words_per_hour):
            return (
                f"{rows[0].label} runs at {speed:,.0f} words an hour. There is no other condition to compare it with."
            )
        confounds = dict.fromkeys(what for row in rows for what in row.confounded_with or ())
        if confounds and not any(metric.key in row.p for row in rows):
            return f"The conditions have different {' and '.join(confounds)}, so these data cannot say which is better."
        return super().verdict(report, metric, group)

    def finding(self, baseline: StudyRow, tested: Sequence[StudyRow], metric: Metric) -> Finding:
        if metric is not SPEED:
            return super().finding(baseline, tested, metric)
        rival, found = min(
            ((row, row.effect) for row in tested if row.effect), key=lambda pair: pair[1]["percent"] or 0
        )
        percent, (low, high) = found["percent"] or 0, found["interval"] or (0, 0)
        change = f"{abs(percent):.0f}% {'less' if percent < 0 else 'more'} time than {baseline.label}"
        sure = sureness(rival.p[SPEED.key])
        if len(tested) > 1:  # the interval has no correction, so the two may seem to disagree
            sure += f" after correction for {len(tested)} comparisons"
        if rival.confounded_with:
            sure += f", but it has other {' and '.join(rival.confounded_with)}, which may be the cause"
        return Finding(rival, f"{rival.label} takes {change} (95%: {low:+.0f}% to {high:+.0f}%), {sure}")

    def traits(self, comparison: Comparison) -> SegmentTraits:
        works = works_of(comparison)
        hters = [work.figure(HTER.values(work)) for work in works]
        edits, lengths = np.concatenate([one.table for one in hters]).T
        drafted, rates = segment_means(
            np.concatenate([one.segments for one in hters]), 100 * edits / np.maximum(lengths, 1)
        )
        words = segment_facts(comparison).words.copy()
        for work in works:
            words[work.places] = work.words
        drafts = np.full(len(words), np.nan)
        drafts[drafted.astype(np.intp)] = rates
        return SegmentTraits(np.arange(len(words), dtype=float), words, drafts)

    def draft_note(self, comparison: Comparison) -> str:
        return ""

    def plainness(self, entry: Entry, row: StudyRow) -> tuple[int, ...]:
        return (_PLAINEST_FIRST.index(row.task),)

    def post_editing_cost(self, rounds: Rounds, row: StudyRow) -> float | None:
        if row.task == "complete":  # there was no response to post-edit
            return None
        if row.task != "post-edit":
            return super().post_editing_cost(rounds, row)
        return rounds.figure(cost_metric(rounds.comparison.settings).values(rounds)).value

    def final_bleu(self, row: StudyRow) -> float | None:
        return row.value(BLEU.key)

    def why_incomparable(self, ours: Run, theirs: Run) -> str:
        return "a study is compared only within itself"

    def command(self, run: Run) -> str | None:
        return shlex.join(["mtloop", *self.made_by.split(), run.settings.source])

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return planned_dialogues(store, run.id)

    def named_systems(self, comparison: Comparison) -> list[str]:
        """To post-edit an interactive system's first response is not to work with that system."""
        conditions = Design.of(**comparison.run.settings.json).conditions
        return [
            (condition.system or "") if (condition.task == "interactive") == entry.arm.takes_templates else ""
            for entry, condition in zip(comparison.entries, conditions, strict=True)
        ]

    def scored_text(self, dialogue: Dialogue) -> str | None:
        return dialogue.closing.text

    def dialogue_records(self, comparison: Comparison) -> list[Json]:
        return [
            dict.fromkeys(("system", "label"), one["condition"])
            | {"cost": one[f"cost_{comparison.settings.cost}"]}
            | one
            for one in exports.by_segment(comparison)
        ]

    def texts(self, comparison: Comparison) -> Iterator[tuple[str, Sequence[str | None]]]:
        records = exports.by_segment(comparison)
        for name in ("item", "source", "reference", "translation"):
            if any(lines := [record[name] for record in records]):
                yield name, lines


def baseline_among(pools: Sequence[Pool], comparison: Comparison) -> int:
    return next(n for n, pool in enumerate(pools) if any(work.entry == comparison.baseline() for work in pool.works))


def _record_pace(rows: Sequence[StudyRow], times: Times, figures: Figures, baseline: int) -> None:
    paces = [pace(times.under(condition)) for condition in range(len(rows))]
    for row, ours, people in zip(rows, paces, by_person(times, figures, baseline), strict=True):
        row.by_person = people
        vars(row).update({key: value for key, value in ours.items() if key != SPEED.key})
        if bounds := row.intervals.get(SPEED.key):
            row.intervals["words_per_hour"] = [MS_PER_HOUR / bound for bound in reversed(bounds)]
        row.time_saved = time_saved(ours, paces[baseline])
        saved = [one["time_saved"] for one in row.by_person if one["time_saved"] is not None]
        row.people_faster, row.people_compared = (
            (sum(one > 0 for one in saved), len(saved)) if row.baseline else (None, None)
        )


def _record_pending(rows: Sequence[StudyRow], comparison: Comparison) -> None:
    if comparison.run.settings.json.get("documents"):
        pending = pending_segments(comparison.store, Study.open(comparison.store, comparison.run.id))
        for row in rows:
            row.segments_pending = sum(pending[name] for name in row.pooled or [row.condition])


def _corrected(effects: list[Effect | None]) -> list[Effect | None]:
    """With Holm's correction over those that have a p."""
    tested = [(one, one["p"]) for one in effects if one and one["p"] is not None]
    for (one, _), p in zip(tested, holm([p for _, p in tested]), strict=True):
        one["p"] = p
    return effects
