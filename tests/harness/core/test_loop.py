import pytest
import sacrebleu
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop

REFERENCE = "Der junge Hund bellt laut."
FIRST = "Der alte Hund schreit."


def test_a_breach_lowers_kept_is_scored_as_returned_and_is_paid_for():
    (row,) = mtloop.simulate(Scripted(FIRST, "Ein junge Hund bellt laut."), ["source"], [REFERENCE]).rows
    assert (row["kept"], row["failed"], row["ter"]) == (0, 0, 20)
    assert row["cost"] == 7 + 1 + len("Der")


@pytest.mark.parametrize("fault", [RuntimeError("broken"), None, 7, mtloop.Response(error="broken"), "half \ud83d"])
def test_after_a_failure_the_last_good_response_is_scored_and_the_editor_finishes(fault):
    (row,) = mtloop.simulate(Scripted(FIRST, fault), ["source"], [REFERENCE]).rows
    assert (row["segments"], row["failed"], row["cost"]) == (1, 1, 7 + len("belltlaut"))
    assert row["chrf"] == pytest.approx(sacrebleu.sentence_chrf(FIRST, [REFERENCE]).score)
    assert stored_dialogues()[0][0].rounds[1].error


def test_a_failure_at_once_scores_empty_text():
    (row,) = mtloop.simulate(Scripted(ValueError()), ["source"], [REFERENCE]).rows
    assert (row["failed"], row["ter"], row["cost"]) == (1, 100, len(REFERENCE.replace(" ", "")))


def test_one_failure_in_a_batch_fails_no_other_segment():
    class Picky(Filler):
        def respond(self, requests):
            assert all(request.source != "bad" for request in requests)
            return super().respond(requests)

    (row,) = mtloop.simulate(Picky(), ["a", "bad", "c"], ["a", "b", "c"], batch=3).rows
    assert (row["segments"], row["failed"], row["cost"]) == (3, 1, pytest.approx(1 / 3))


def test_too_few_responses_are_a_failure():
    class Silent:
        def respond(self, requests):
            return []

    assert mtloop.simulate(Silent(), ["a"], ["a"]).rows[0]["failed"] == 1


def test_an_empty_source_stays_aligned_and_is_never_sent(caplog):
    system = Scripted("gut")
    (row,) = mtloop.simulate(system, ["one", "", "three"], ["gut", "leer", "gut"]).rows
    assert [request.segment for request in system.requests] == ["0", "2"]
    assert (row["segments"], row["failed"], row["cost"]) == (3, 0, pytest.approx(4 / 3))
    assert "line 2" in caplog.text


@pytest.mark.parametrize("experiment", [mtloop.simulate, mtloop.constraints])
def test_a_system_that_always_fails_is_named_once_and_has_kept_nothing(experiment, caplog):
    rows = experiment(Scripted(ValueError("out of cheese")), ["a", "b"], ["x y", "y z"]).rows
    assert {row["kept"] for row in rows} == {None}
    [warning] = caplog.messages
    assert "line 1" in warning
    assert "out of cheese" in warning


def test_an_empty_reference_is_scored_and_warned_of(caplog):
    assert mtloop.simulate(Scripted("gut"), ["one", "two"], ["", "gut"]).rows[0]["segments"] == 2
    assert "line 1" in caplog.text


def test_resuming_with_other_settings_says_which(caplog):
    mtloop.simulate(Filler(), ["a"], ["a"])
    assert mtloop.simulate(Filler(), ["a"], ["a"], batch=2, resume=True).run == 2
    assert "Run 1 differs in: batch." in caplog.text


@pytest.mark.parametrize(
    ("response", "said"),
    [
        ("Wort " * 2001, "over 2,000 words"),
        ("字" * 2001, "over 2,000 words"),
        ("ที่" * 2001, "over 2,000 words"),
        ("!" * 4001, "over 2,000 words"),
        (mtloop.Response(FIRST, {"log": "x" * 1_000_000}), "details are over 1,000,000 characters"),
    ],
)
def test_a_response_past_a_limit_is_a_recorded_failure(response, said):
    (row,) = mtloop.simulate(Scripted(response), ["source"], [REFERENCE]).rows
    [past] = stored_dialogues()[0][0].rounds
    assert (row["failed"], past.text, past.details) == (1, None, {})
    assert said in past.error


def test_a_response_at_the_limits_is_kept():
    response = mtloop.Response("ที่" * 2000, {"log": "ท" * 900_000})
    (row,) = mtloop.simulate(Scripted(response, uses="source"), ["source"], [REFERENCE]).rows
    assert row["failed"] == 0
    assert stored_dialogues()[0][0].rounds[0].details == response.details
