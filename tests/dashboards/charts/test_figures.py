import json

from support.dashboard import REFERENCES, SOURCES, simulate
from support.scripted import Filler

import mtloop
from mtloop.api.reports import compared
from mtloop.catalogue import experiment_of
from mtloop.dashboards.charts.figures import effort_charts
from mtloop.dashboards.charts.palette import Palette
from mtloop.harness.reports.curves import curves_of
from mtloop.harness.reports.metrics import cost_metric


def effort_specs(report):
    with compared(report.run, "mtloop.db") as comparison:
        experiment, cost = experiment_of(comparison.run), cost_metric(comparison.settings)
        charts = effort_charts(curves_of(experiment, comparison, report), experiment, cost, Palette(comparison))
        return json.dumps([chart.spec for chart in charts])


def test_only_what_adds_up_is_called_so_far():
    assert "Waiting so far" in effort_specs(simulate([Filler()]))
    drawn = effort_specs(mtloop.constraints([Filler()], SOURCES, REFERENCES))
    assert "Time of the response" in drawn
    assert "so far" not in drawn


def test_plain_post_editing_is_marked_only_beside_another_way_of_working(write):
    stored = [f"outputs:file={write(name, lines)}" for name, lines in (("a.de", SOURCES), ("b.de", REFERENCES))]
    assert "plain post-editing" not in effort_specs(simulate(stored))
    assert "plain post-editing" in effort_specs(simulate([*stored, Filler()]))
