"""The charts of a job: its learning curve, and its cost by match band."""

from collections.abc import Iterator

from mtloop.dashboards.charts.palette import Palette
from mtloop.dashboards.charts.vega import Chart, category, layered, lines, quantity
from mtloop.harness.core.fields import Json
from mtloop.harness.reports.jobs import ALONG_JOB, BY_MATCH, parts_in, parts_of
from mtloop.harness.reports.metrics import cost_metric
from mtloop.harness.reports.report import Report, Results, Row

_ALONG = "Segments done"


def job_charts(report: Report, palette: Palette) -> Iterator[Chart]:
    results = Results(report, Row)
    cost = cost_metric(results.settings)
    y = quantity("cost", cost.axis)
    along = [one | {"done": int(one["part"].partition("–")[2])} for one in _marks(results, ALONG_JOB)]
    if len({one["part"] for one in along}) > 1:
        x = quantity("done", _ALONG)
        title = "Learning curve; each point is the mean since the one before"
        yield Chart("learning-curve", title, layered(lines(along, x, y, palette)))
        # Some stretches are harder than others, for every system alike.
        if baseline := next((row.baseline for row in results.rows if row.baseline), None):
            theirs = {one["part"]: one["cost"] for one in along if one["label"] == baseline}
            changes = [
                one | {"change": 100 * (one["cost"] / theirs[one["part"]] - 1)}
                for one in along
                if theirs.get(one["part"])
            ]
            change = quantity("change", f"{cost.title} against the baseline (%)")
            if changes:
                title = f"Learning curve, against {baseline}"
                yield Chart("learning-curve-against-baseline", title, layered(lines(changes, x, change, palette)))
    bands = _marks(results, BY_MATCH)
    if len(parts := parts_in(results.rows, BY_MATCH)) > 1:
        x = category("part", "Best match in the memory", [{"part": part} for part in parts])
        yield Chart("cost-by-match", "By match band", layered(lines(bands, x, y, palette)))


def _marks(results: Results[Row], key: str) -> list[Json]:
    return [{"label": row.label, **one} for row in results.rows for one in parts_of(row, key)]
