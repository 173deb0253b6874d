"""What a report says of a forecast."""

import pytest
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.measures.effort.model import shipped_model

SOURCE, DRAFT, REFERENCE = "The young dog barks loudly.", "Der alte Hund schreit.", "Der junge Hund bellt laut."


@pytest.mark.parametrize(("experiment", "allowed"), [("simulate", True), ("constraints", True), ("replay", False)])
def test_a_run_and_its_later_report_allow_alike_for_a_reference(experiment, allowed, command):
    draft = {"draft": [DRAFT]} if experiment == "replay" else {}
    made = getattr(mtloop, experiment)(Filler(), source=[SOURCE], reference=[REFERENCE], cost="seconds", **draft)
    assert [one.provenance["forecast"]["to_reference"] for one in (made, mtloop.report(1))] == [allowed] * 2
    assert ("work on that template" in " ".join(command("report").out.split())) == (experiment != "simulate")


def test_a_file_of_rates_does_not_show_the_forecast_twice(command):
    rates = shipped_model().model_dump()
    (row,) = mtloop.simulate(Scripted(DRAFT, REFERENCE), [SOURCE], [REFERENCE], cost="seconds", effort=rates).rows
    assert "predicted_seconds" in row
    assert "Predicted s" not in command("report").out
    assert "Predicted s" in command("report --cost paper").out


def test_the_missing_wait_of_a_failure_is_owned_up_to(command):
    class Failing(Filler):
        def respond(self, requests):
            if requests[0].template:
                raise TimeoutError
            return [DRAFT]

    mtloop.simulate(Failing(), [SOURCE], [REFERENCE], cost="seconds")
    assert "fails or times out" in " ".join(command("report").out.split())


def test_one_first_response_has_one_cost_by_hand_however_the_editor_mends_words():
    draft, reference = "Die Stadtverwaltung schreit.", "Die Landesverwaltungen bellen heute sehr laut."
    by_hand = []
    for editor in ("oracle", "human-like:variety=0"):
        systems = [Scripted(draft, uses="source", name="plain"), Scripted(draft, reference, name="helpful")]
        report = mtloop.simulate(systems, [SOURCE], [reference], cost="seconds", editor=editor)
        by_hand += [row["post_editing_cost"] for row in report.rows]
    assert report.rows[0]["cost"] < by_hand[0]  # it did mend inside a word
    assert by_hand == pytest.approx([by_hand[0]] * 4)
