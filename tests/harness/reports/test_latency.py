import pytest
from support.dashboard import REFERENCES, SOURCES, simulate
from support.scripted import Filler

import mtloop
from mtloop.api.reports import compared
from mtloop.harness.experiments.replay import Replay
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.reports.latency import history_of, latency_of


def system(name="lcd", **provenance):
    made = Filler(name=name)
    made.provenance = provenance
    return made


@pytest.mark.parametrize(
    ("settings", "provenance", "series"),
    [
        ({"seed": 1}, {"beam": 4}, ["lcd", "lcd"]),
        ({"precision": "int8"}, {"beam": 4}, ["lcd (precision fp32)", "lcd (precision int8)"]),
        ({"device": "cpu"}, {"beam": 1}, ["lcd (device auto, beam 4)", "lcd (device cpu, beam 1)"]),
    ],
)
def test_a_system_has_a_series_for_each_of_its_settings(settings, provenance, series):
    simulate([system(beam=4)], rounds=1)
    simulate([system(**provenance)], rounds=1, **settings)
    with compared(1, "mtloop.db") as comparison:
        assert [past.series for past in history_of(Simulate(), comparison)] == series


def test_texts_that_were_made_beforehand_have_no_latency(write):
    stored = f"outputs:file={write('made.de', SOURCES)},name=engine"
    mtloop.replay([stored, Filler()], SOURCES, REFERENCES, draft=SOURCES)
    with compared(1, "mtloop.db") as comparison:
        latency = latency_of(Replay(), comparison)
        for found in (latency.percentiles, latency.by_length, latency.by_step, history_of(Replay(), comparison)):
            assert {one.label for one in found} == {"filler"}
