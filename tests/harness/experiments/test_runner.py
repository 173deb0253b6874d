import pytest
from support.scripted import Filler

import mtloop
from mtloop.harness.core import loop

SOURCES = [f"das ist der {number}. Satz hier im Text" for number in range(12)]
REFERENCES = [f"dies ist der {number}. Satz hier im {'langen ' * (number % 3)}Buch" for number in range(12)]


def test_times_are_the_harnesss_and_leave_out_the_warm_up_and_the_first_response(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(loop.time, "perf_counter", lambda: now[0])

    class Slow(Filler):
        def respond(self, requests):
            now[0] += 100 if requests[0].segment is None else 0.002 if requests[0].history else 0.05
            return super().respond(requests)

    (row,) = mtloop.simulate(Slow(), SOURCES, REFERENCES, rounds=1).rows
    assert (row["ms_first"], row["ms_median"], row["ms_p95"]) == pytest.approx((50, 2, 2))
    assert [point["ms"] for point in row["curve"]] == pytest.approx([50, 52])


def test_batches_change_no_figure_and_report_no_time():
    alone, batched = (mtloop.simulate(Filler(), SOURCES, REFERENCES, batch=size).rows[0] for size in (1, 5))
    assert all(alone[key] == batched[key] for key in ("bleu", "ter", "cost", "rounds"))
    assert (batched["ms_median"], batched["ms_p95"], batched["curve"][0]["ms"]) == (None, None, None)


def test_systems_take_turns():
    order = []

    class Noting(Filler):
        def respond(self, requests):
            order.extend(self.name for request in requests if request.segment)
            return super().respond(requests)

    mtloop.simulate([Noting(name="a"), Noting(name="b")], SOURCES[:3], SOURCES[:3])
    assert "".join(order) == "abbaab"
