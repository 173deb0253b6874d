"""Each chart that the pages and the exports draw."""

from collections.abc import Iterator, Sequence

from mtloop.dashboards.charts.forms import Chart, Row, Spec, category, intervals, layered, lines, mark_at, quantity
from mtloop.dashboards.charts.palette import NEUTRAL, Palette
from mtloop.harness.presenting.verdict import Yardstick
from mtloop.harness.reports.effort import Effort
from mtloop.harness.reports.report import Report

_BLEU = "BLEU (points of 100)"
_STEPS = {"constraints": "Constraints (stretches kept)", "round": "Round (revisions made)"}
LENGTH = "Source length (words)"


def figure_chart(report: Report, yardstick: Yardstick, group: str, palette: Palette) -> Iterator[Chart]:
    key = yardstick.key
    rows = [
        {
            "label": row["label"],
            "value": row[key],
            **dict(zip(("low", "high"), row["intervals"].get(key, ()), strict=False)),
        }
        for row in report.rows
        if row["group"] == group and row[key] is not None
    ]
    title = f"{'Lower' if yardstick.lower_is_better else 'Higher'} is better; bars are 95% intervals"
    if rows:
        yield Chart(key, title, layered(intervals(rows, yardstick.axis, palette), len(rows)))


def parts_chart(name: str, axis: str, rows: Sequence[Row], yardstick: Yardstick, palette: Palette) -> Chart:
    x, y = category("part", axis, rows), quantity("value", yardstick.axis, zero=False)
    return Chart(f"{yardstick.key}-by-{name}", f"By {name}".replace("-", " "), layered(lines(rows, x, y, palette)))


def effort_charts(effort: Effort, cost: Yardstick, palette: Palette) -> Iterator[Chart]:
    if not effort.totals:
        return
    plain, step = (
        effort.post_editing,
        category("step", _STEPS[effort.step], sorted(effort.points, key=lambda row: row["step"])),
    )
    totals = [{"label": row["label"], "value": row["cost"]} for row in effort.totals]
    marked = mark_at(plain["cost"], "plain post-editing", cost.axis) if plain["cost"] is not None else []
    spec = layered([*intervals(totals, cost.axis, palette, zero=True), *marked], len(totals))
    yield Chart("total-cost", "Cost up to the finished text", spec)
    if scored := [point for point in effort.points if point["bleu"] is not None]:
        x, y = quantity("cost", f"Edit cost so far ({cost.unit})"), quantity("bleu", _BLEU, zero=False)
        layers = [*_by_hand(effort, x, y, palette), *lines(scored, x, y, palette)]
        yield Chart("bleu-by-cost", "BLEU against cost; dotted is finishing by hand", layered(layers))
        yield Chart("bleu-by-step", f"BLEU by {effort.step}", layered(lines(scored, step, y, palette)))
    if timed := [point for point in effort.points if point["ms"] is not None]:
        waited = quantity("ms", "Waiting so far (ms per segment)")
        yield Chart("time-by-step", f"Waiting time by {effort.step}", layered(lines(timed, step, waited, palette)))
        if both := [point for point in timed if point["bleu"] is not None]:
            spec = layered(lines(both, waited, quantity("bleu", _BLEU, zero=False), palette))
            yield Chart("bleu-by-time", "BLEU against waiting time", spec)


def _by_hand(effort: Effort, x: Spec, y: Spec, palette: Palette) -> list[Spec]:
    """From each system's last response to the finished text, and the same for plain post-editing."""
    last, plain = {point["label"]: point for point in effort.points}, effort.post_editing
    scored = [total for total in effort.totals if last[total["label"]]["bleu"] is not None]
    ends = [row for total in scored for row in (last[total["label"]], total)]
    dotted, *_ = lines([{key: row[key] for key in ("label", "cost", "bleu")} for row in ends], x, y, palette)
    layers = [dotted | {"mark": {"type": "line", "strokeDash": [2, 3]}}]
    if plain["first_bleu"] is None or plain["bleu"] is None:
        return layers
    path = [{"cost": 0, "bleu": plain["first_bleu"]}, {"cost": plain["cost"], "bleu": plain["bleu"]}]
    line = {"type": "line", "strokeDash": [7, 5], "color": NEUTRAL, "strokeWidth": 2.5}
    words = {"type": "text", "text": "plain post-editing", "align": "right", "dx": -12, "dy": -4, "color": NEUTRAL}
    return layers + [
        {"data": {"values": values}, "mark": mark, "encoding": {"x": x, "y": y}}
        for values, mark in ((path, line), (path[1:], words))
    ]


def latency_charts(latency: dict[str, list[Row]], step: str, palette: Palette) -> Iterator[Chart]:
    if not latency["shares"]:
        return
    shares = lines(
        latency["shares"], quantity("ms", "Wait (ms)"), quantity("share", "Responses as fast (%)"), palette, every=20
    )
    yield Chart("latency", "Distribution", layered(shares))
    median = quantity("ms_median", "Median wait (ms)")
    by_length, by_step = latency["by_length"], sorted(latency["by_step"], key=lambda row: row["step"])
    yield Chart(
        "latency-by-length",
        "By length",
        layered(lines(by_length, category("part", LENGTH, by_length), median, palette)),
    )
    yield Chart(
        "latency-by-step",
        f"By {step}",
        layered(lines(by_step, category("step", _STEPS[step], by_step), median, palette)),
    )


def history_chart(history: Sequence[Row], palette: Palette) -> Chart:
    rows = [row | {"series": row["machine"]} for row in history]
    layers = lines(rows, category("run", "Run (number)", rows), quantity("ms_median", "Median wait (ms)"), palette)
    return Chart("latency-history", "Over the runs with this data and these settings", layered(layers))


def effect_chart(report: Report, palette: Palette) -> Iterator[Chart]:
    known = [row for row in report.rows if row.get("effect") and row["effect"]["percent"] is not None]
    rows = [
        {"label": row["label"], "value": row["effect"]["percent"]}
        | dict(zip(("low", "high"), row["effect"]["interval"], strict=True))
        for row in known
    ]
    if rows:
        axis = "Change in time (%)"
        layers = [*intervals(rows, axis, palette, zero=True), *mark_at(0, "baseline", axis)]
        yield Chart("effect", "Effect on time, waiting counted; bars are 95% intervals", layered(layers, len(rows)))


def people_chart(people: Sequence[Row], palette: Palette) -> Chart:
    rows = [row | {"label": row["condition"]} for row in people]
    x, y = category("participant", "Participant", rows), quantity("ms_per_word", "Time (ms per source word)")
    return Chart("time-by-person", "By person", layered(lines(rows, x, y, palette)[1:]))
