"""Whether a winner holds under other rates for rereading, and at other waits."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.measures.effort.model import shipped_model
from mtloop.harness.reports.sensitivity import Contender, sensitivity_notes, sensitivity_of

SOURCE = ["The board has postponed the decision on the bridge."]
REFERENCE = ["Der Vorstand hat die lange erwartete Entscheidung zum Brückenbau vertagt."]
DRAFT = "Der Rat hat die Wahl vertagt."


def run(*, alone=False, **options):
    plain = [] if alone else [Scripted(DRAFT, uses="source", name="plain")]
    systems = [*plain, Scripted(DRAFT, *REFERENCE, name="helpful")]
    return mtloop.simulate(systems, SOURCE, REFERENCE, **{"cost": "seconds", "latency": 0.5} | options)


def costs(**changes):
    return {row["label"]: row["cost"] for row in mtloop.report(**changes).rows}


@pytest.mark.parametrize(("name", "factor"), [("halved", 0.5), ("doubled", 2)])
def test_its_costs_are_those_of_a_report_at_such_rates(name, factor):
    (found,) = run().sensitivity
    Path("rates.json").write_text(shipped_model().with_rereading(factor).model_dump_json())
    assert found["costs"][name] == pytest.approx(costs(effort="rates.json"))
    assert found["costs"][name] != pytest.approx(costs())


def test_the_winner_changes_at_the_wait_that_it_names(command):
    (found,) = run().sensitivity
    wait = found["changes_at_wait"]
    before, after = costs(latency=wait - 0.01), costs(latency=wait + 0.01)
    assert [min(one, key=one.get) for one in (before, after)] == ["helpful", "plain"]
    shown = " ".join(command("report").out.split())
    assert "The winner, helpful, holds if they are halved or doubled." in shown
    assert f"helpful below {wait:.3g} s, and plain from there on." in shown
    (slow,) = mtloop.report(latency=wait + 1).sensitivity
    assert (slow["winner"], slow["changes_at_wait"]) == ("plain", pytest.approx(wait))


def test_a_system_that_is_alone_is_set_against_post_editing_its_first_response():
    (beside,), (alone,) = run().sensitivity, run(alone=True).sensitivity
    assert [one["winner"] for one in alone["by_wait"]] == ["helpful", "plain post-editing"]
    assert alone["changes_at_wait"] == pytest.approx(beside["changes_at_wait"])


def test_only_forecasts_for_interactive_systems_have_it():
    assert run(cost="paper", latency=None).sensitivity == []
    plain = [Filler(uses="source"), Filler(uses="source", name="other")]
    assert mtloop.simulate(plain, SOURCE, REFERENCE, cost="seconds").sensitivity == []


def test_a_ranking_has_it_too(command):
    systems = [Scripted(DRAFT, uses="source", name="plain"), Scripted(DRAFT, *REFERENCE, name="helpful")]
    report = mtloop.compare(systems, source=SOURCE, reference=REFERENCE, editor="oracle", latency=0.5)
    assert [one["winner"] for one in report.sensitivity] == [report.rows[0]["label"]] == ["helpful"]
    assert "halved or doubled" in " ".join(command("report").out.split())


@pytest.mark.parametrize(
    ("rival", "holds", "said"),
    [
        (Contender("b", 11, rereading=4), False, "a, loses to b if they are halved. No wait changes the winner"),
        (Contender("b", 10.5, 0, 0, 1), False, "a, loses to b if they are doubled. No wait changes the winner"),
        (Contender("b", 13, 1, 5, 1), True, "doubled. It wins by its shorter waits: if all waited alike, b would win"),
        (Contender("b", 10, 1, 0, 1), True, "a, holds if they are halved or doubled. No wait changes the winner"),
    ],
)
def test_the_notes_say_what_would_upset_the_winner(rival, holds, said):
    found = sensitivity_of([Contender("a", 10, rereading=1, requests=1), rival._replace(requests=1)])
    assert (found["holds"], found["changes_at_wait"]) == (holds, None)
    assert said in " ".join(sensitivity_notes(found))


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 5)), min_size=2, max_size=6))
def test_each_range_of_waits_has_the_quickest_system(lines):
    by_wait = sensitivity_of([Contender(str(n), work, requests=asks) for n, (work, asks) in enumerate(lines)])[
        "by_wait"
    ]
    assert [0, *(one["below"] for one in by_wait)] == [*(one["at_least"] for one in by_wait), None]
    for one in by_wait:
        assert one["below"] is None or one["at_least"] < one["below"]
        for wait in (one["at_least"], one["below"] or 1000):
            each = [work + asks * wait for work, asks in lines]
            assert each[int(one["winner"])] == pytest.approx(min(each), abs=1e-6)


def test_no_winner_is_said_to_hold_where_nothing_was_at_stake(command):
    assert [one["asked"] for one in run(rounds=0).sensitivity] == [False]
    shown = command("report").out
    assert "No revision was sent" in shown
    assert "holds" not in shown
    run(effort=shipped_model().with_rereading(0).model_dump())
    shown = command("report").out
    assert "count no rereading" in shown
    assert "holds" not in shown
