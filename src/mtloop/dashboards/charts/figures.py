"""Each chart that the pages and the exports draw."""

from collections.abc import Iterator, Sequence
from typing import Any

from mtloop.dashboards.charts.palette import COLOURS, NEUTRAL, Palette
from mtloop.dashboards.charts.vega import (
    Chart,
    Spec,
    bars,
    category,
    intervals,
    layered,
    lines,
    mark_at,
    quantity,
    ranking,
)
from mtloop.harness.core.fields import Json
from mtloop.harness.reports.breakdown import Part
from mtloop.harness.reports.curves import Curves
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.latency import Latency, PastWaits, Waits
from mtloop.harness.reports.metrics import BLEU, Metric
from mtloop.harness.reports.report import Report, Results, Row
from mtloop.harness.reports.savings import KEYS_SAVED, TIME_SAVED, saving_lines
from mtloop.studies.analysis.rows import StudyRow
from mtloop.studies.analysis.tables import person_records

LENGTH = "Source length (words)"
_WORDS_AN_HOUR = "Source words an hour"
_WIDEST_EFFECT = 300  # percent: an interval from few people can run to thousands, and hide all else
_MOST_PEOPLE = 30  # in a chart
_MEDIAN_WAIT = quantity("ms_median", "Median wait (ms)")


def figure_chart(report: Report, metric: Metric, group: str, palette: Palette) -> Iterator[Chart]:
    rows = [row for row in Results(report, Row).rows if row.group == group and row.value(metric.key) is not None]
    marks = [_mark(row.label, row.value(metric.key), row.intervals.get(metric.key)) for row in rows]
    title = f"{'Lower' if metric.lower_is_better else 'Higher'} is better; bars are 95% intervals"
    if marks and rows[0].has("cluster"):
        marks = [mark | {"cluster": row.value("cluster")} for mark, row in zip(marks, rows, strict=True)]
        marks.sort(key=lambda mark: mark["value"], reverse=not metric.lower_is_better)
        yield Chart(metric.key, title, ranking(marks, metric.axis))
    elif marks:
        yield Chart(metric.key, title, layered(intervals(marks, metric.axis, palette), _labels(marks)))


def parts_chart(name: str, axis: str, parts: Sequence[Part], metric: Metric, palette: Palette) -> Chart:
    marks = [part._asdict() for part in parts]
    x, y = category("part", axis, marks), quantity("value", metric.axis, zero=False)
    return Chart(f"{metric.key}-by-{name}", f"By {name}".replace("-", " "), layered(lines(marks, x, y, palette)))


def effort_charts(curves: Curves, experiment: Experiment[Any], cost: Metric, palette: Palette) -> Iterator[Chart]:
    if not curves.totals:
        return
    points = [point._asdict() for point in curves.points]
    step = category("step", experiment.step_axis, sorted(points, key=lambda point: point["step"]))
    totals = [_mark(total.label, total.cost) for total in curves.totals]
    plain = None if curves.all_by_hand else curves.post_editing
    marked = mark_at(plain.cost, "plain post-editing", cost.axis) if plain else []
    spec = layered([*intervals(totals, cost.axis, palette, zero=True), *marked], _labels(totals))
    yield Chart("total-cost", "Cost up to the finished text", spec)
    if curves.of_suggestions:
        return
    bleu = quantity("bleu", BLEU.axis, zero=False)
    if scored := [point for point in points if point["bleu"] is not None]:
        spent = quantity("cost", f"{experiment.spent_axis.format(cost.title)} ({cost.unit})")
        layers = [*_by_hand(curves, spent, bleu, palette), *lines(scored, spent, bleu, palette)]
        yield Chart("bleu-by-cost", "BLEU against cost; dotted is finishing by hand", layered(layers))
        yield Chart("bleu-by-step", f"BLEU by {experiment.step}", layered(lines(scored, step, bleu, palette)))
    if timed := [point for point in points if point["ms"] is not None]:
        waited = quantity("ms", f"{experiment.waited_axis} (ms per segment)")
        yield Chart("time-by-step", f"Waiting time by {experiment.step}", layered(lines(timed, step, waited, palette)))
        if both := [point for point in timed if point["bleu"] is not None]:
            yield Chart("bleu-by-time", "BLEU against waiting time", layered(lines(both, waited, bleu, palette)))


def _by_hand(curves: Curves, x: Spec, y: Spec, palette: Palette) -> list[Spec]:
    """From each system's last response to the finished text, and the same for plain post-editing."""
    last, plain = {point.label: point for point in curves.points}, curves.post_editing
    ends = [
        {"label": end.label, "cost": end.cost, "bleu": end.bleu}
        for total in curves.totals
        if last[total.label].bleu is not None
        for end in (last[total.label], total)
    ]
    dotted, *_ = lines(ends, x, y, palette)
    layers = [dotted | {"mark": {"type": "line", "strokeDash": [2, 3]}}]
    if curves.all_by_hand or plain is None or plain.bleu is None or curves.first_bleu is None:
        return layers
    path = [{"cost": curves.first_cost, "bleu": curves.first_bleu}, {"cost": plain.cost, "bleu": plain.bleu}]
    line = {"type": "line", "strokeDash": [7, 5], "color": NEUTRAL, "strokeWidth": 2.5}
    words = {"type": "text", "text": "plain post-editing", "align": "right", "dx": -12, "dy": -4, "color": NEUTRAL}
    return layers + [
        {"data": {"values": values}, "mark": mark, "encoding": {"x": x, "y": y}}
        for values, mark in ((path, line), (path[1:], words))
    ]


def saving_charts(report: Report, palette: Palette) -> Iterator[Chart]:
    """Only a run whose editor typed with suggestions has any."""
    each = [line for its_lines in saving_lines(Results(report, Row)) for line in its_lines]
    x = quantity("ms", "Latency of a suggestion (ms)")
    for name, key, title in (
        (("keys", KEYS_SAVED.key, "Keys"), ("time", TIME_SAVED.key, "Forecast time")) if each else ()
    ):
        marks = [
            {"label": label, "ms": 1000 * saving["latency"], "saved": 100 * dict[str, Any](saving)[key]}
            for label, saving in each
        ]
        y = quantity("saved", f"{title} saved, against typing unaided (%)")
        yield Chart(f"{name}-saved-by-latency", f"{title} saved, by latency", layered(lines(marks, x, y, palette)))


def latency_charts(latency: Latency, experiment: Experiment[Any], palette: Palette) -> Iterator[Chart]:
    if not latency.percentiles:
        return
    percentiles = [percentile._asdict() for percentile in latency.percentiles]
    x, y = quantity("ms", "Wait (ms)"), quantity("share", "Responses as fast (%)")
    yield Chart("latency", "Distribution", layered(lines(percentiles, x, y, palette, every=20)))
    yield Chart("latency-by-length", "By length", _medians(_marks(latency.by_length, "part"), "part", LENGTH, palette))
    by_step = sorted(_marks(latency.by_step, "step"), key=lambda mark: mark["step"])
    yield Chart("latency-by-step", f"By {experiment.step}", _medians(by_step, "step", experiment.step_axis, palette))


def history_chart(history: Sequence[PastWaits], palette: Palette) -> Chart:
    for past in history:
        palette.include(past.series, past.system)
    marks = [{"label": past.series, "run": past.run, "ms_median": past.ms_median} for past in history]
    return Chart("latency-history", "Over the runs on this data", _medians(marks, "run", "Run (number)", palette))


def study_charts(report: Report, palette: Palette) -> Iterator[Chart]:
    """Only a run of timed people has any."""
    rows = [row for row in Results(report, StudyRow).rows if row.has("by_person") and row.words_per_hour]
    if not rows:
        return
    ranked = sorted(rows, key=lambda row: -(row.words_per_hour or 0))
    marks = [
        _mark(row.label, row.words_per_hour, row.intervals.get("words_per_hour"))
        | {"is_baseline": not row.baseline and len(rows) > 1}
        for row in ranked
    ]
    title = "Words an hour, as timed; lines are 95% intervals"
    yield Chart("words-per-hour", title, layered(bars(marks, _WORDS_AN_HOUR), _labels(marks)))
    yield from _effect_chart(rows, palette)
    people = [
        {"label": one["condition"], "participant": one["participant"], "words_per_hour": one["words_per_hour"]}
        for one in person_records(rows)
    ]
    x, y = category("participant", "Participant", people), quantity("words_per_hour", _WORDS_AN_HOUR)
    if len(rows) <= len(COLOURS) and 1 < len(x["scale"]["domain"]) <= _MOST_PEOPLE:
        yield Chart("time-by-person", "By person", layered(lines(people, x, y, palette)[1:]))


def _effect_chart(rows: Sequence[StudyRow], palette: Palette) -> Iterator[Chart]:
    marks = [
        _mark(row.label, row.effect["percent"], row.effect["interval"])
        for row in rows
        if row.effect and row.effect["percent"] is not None
    ]
    if marks:
        marks.sort(key=lambda mark: mark["value"])
        # A saved chart has no title, so its axis must say what is amiss.
        confounds = " and ".join(dict.fromkeys(what for row in rows for what in row.confounded_with or ()))
        axis = "Change in time, adjusted for person and sentence (%)"
        axis = f"Change in time (%), confounded with {confounds}" if confounds else axis
        widest = max(_WIDEST_EFFECT, 2 * marks[-1]["value"])
        if any(mark["high"] > widest for mark in marks):
            marks = [mark | {"high": min(mark["high"], widest)} for mark in marks]
            axis += f"; bars are cut at {widest:+,.0f}"
        baseline = next(row.baseline for row in rows if row.baseline)
        layers = [*intervals(marks, axis, palette, zero=True), *mark_at(0, baseline, axis)]
        waiting = ", waiting counted" * any(row.effect_without_waiting for row in rows)
        confounded = "; some are confounded, as the notes say" * any(row.confounded_with for row in rows)
        yield Chart(
            "effect", f"Effect on time{waiting}; bars are 95% intervals{confounded}", layered(layers, _labels(marks))
        )


def _mark(label: str, value: float | None, bounds: Sequence[float] | None = None) -> Json:
    return {"label": label, "value": value, **dict(zip(("low", "high"), bounds or (), strict=False))}


def _labels(marks: Sequence[Json]) -> list[str]:
    return [mark["label"] for mark in marks]


def _marks(waits: Sequence[Waits], field: str) -> list[Json]:
    return [{"label": one.label, field: one.among, "ms_median": one.ms_median} for one in waits]


def _medians(marks: Sequence[Json], field: str, axis: str, palette: Palette) -> Spec:
    return layered(lines(marks, category(field, axis, marks), _MEDIAN_WAIT, palette))
