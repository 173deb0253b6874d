"""A run that was interrupted."""

import pytest
from support.scripted import Filler

import mtloop

SOURCES = [f"das ist Satz {number} im Text" for number in range(9)]
REFERENCES = [f"dies ist {'der ' * number}Satz im Buch" for number in range(9)]


class Interrupted(Filler):
    def __init__(self, calls):
        super().__init__()
        self.calls, self.segments = calls, set()

    def respond(self, requests):
        self.calls -= 1
        if self.calls < 0:
            raise KeyboardInterrupt
        self.segments |= {request.segment for request in requests} - {None}
        return super().respond(requests)


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize("batch", [1, 2])
def test_an_interrupted_run_keeps_its_work_and_resumes_to_the_same_result(batch):
    def run(system, **settings):
        return mtloop.simulate([Filler("y", "other"), system], SOURCES, REFERENCES, batch=batch, **settings)

    def untimed(report):
        return [[row[key] for key in ("segments", "bleu", "ter", "cost", "rounds")] for row in report.rows]

    with pytest.raises(KeyboardInterrupt):
        run(Interrupted(calls=9))
    partial = mtloop.report()
    counts = [row["segments"] for row in partial.rows]
    assert not partial.finished
    assert 0 < partial.rows[1]["shared_segments"] == min(counts) < 9
    resumed = run(rest := Interrupted(calls=1000), resume=True)
    assert (resumed.run, resumed.finished, len(rest.segments)) == (1, True, 9 - counts[1])
    assert untimed(resumed) == untimed(run(Filler()))


@pytest.mark.also_on_postgresql
def test_a_run_that_finished_nothing_has_a_report():
    with pytest.raises(KeyboardInterrupt):
        mtloop.simulate(Interrupted(calls=1), SOURCES, REFERENCES)
    assert [(row["segments"], row["bleu"], row["cost"]) for row in mtloop.report().rows] == [(0, None, None)]


@pytest.mark.also_on_postgresql
def test_other_settings_or_data_are_never_resumed():
    mtloop.simulate(Filler(), SOURCES, REFERENCES)
    assert mtloop.simulate(Filler(), SOURCES, REFERENCES, rounds=1, resume=True).run == 2
    assert mtloop.simulate(Filler(), SOURCES, SOURCES, resume=True).run == 3


@pytest.mark.also_on_postgresql
def test_a_changed_model_is_not_resumed():
    system = Filler()
    mtloop.simulate(system, SOURCES, REFERENCES)
    system.provenance = {"sha256": "other"}
    with pytest.raises(mtloop.InputError, match="has changed"):
        mtloop.simulate(system, SOURCES, REFERENCES, resume=True)
