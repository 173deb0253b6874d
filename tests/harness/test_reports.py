import json
import sqlite3
from contextlib import closing

import pytest
import sacrebleu
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.core import loop
from mtloop.harness.measures.scores import Score

SOURCES = [f"das ist der {number}. Satz hier im Text" for number in range(12)]
REFERENCES = [f"dies ist der {number}. Satz hier im {'langen ' * (number % 3)}Buch" for number in range(12)]


def test_a_copy_differs_by_nothing():
    first, copy = mtloop.simulate([Filler(), Filler()], SOURCES, REFERENCES, batch=4).rows
    assert all(first[key] == copy[key] for key in ("bleu", "chrf", "ter", "cost", "curve", "intervals"))
    assert {key: copy["p"][key] for key in ("bleu", "chrf", "ter", "cost")} == dict.fromkeys(
        ("bleu", "chrf", "ter", "cost"), 1
    )


def test_a_clear_difference_is_significant_against_the_chosen_baseline():
    systems = [Scripted("nein", uses="source"), Filler(uses="source")]
    worse, better = mtloop.simulate(systems, SOURCES, REFERENCES, baseline="filler").rows
    assert (worse["baseline"], worse["shared_segments"], better["p"]) == ("filler", 12, {})
    assert worse["p"]["cost"] < 0.01
    assert better["bleu"] == pytest.approx(sacrebleu.corpus_bleu(SOURCES, [REFERENCES]).score)
    assert better["intervals"]["bleu"][0] < better["bleu"] < better["intervals"]["bleu"][1]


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


def test_a_report_adds_up_stored_numbers_which_can_be_rebuilt(monkeypatch):
    made = mtloop.simulate(Filler(), SOURCES, REFERENCES)

    def empty(*tables):
        with closing(sqlite3.connect("mtloop.db")) as connection, connection:
            assert all(connection.execute(f"DELETE FROM {table}").rowcount for table in tables)

    empty("reports")
    with monkeypatch.context() as patched:
        patched.delattr(Score, "of")
        assert mtloop.report(made.run) == made
    empty("reports", "measures")
    assert mtloop.report() == made
    assert json.loads(made.to_json())["rows"] == made.rows


class Corrector:
    uses = "draft"

    def respond(self, requests):
        changes = {"a x c": "a b c", "d e f": "d f", "g x i": "g y i", "k j": "k j"}
        return [changes.get(request.draft, "") for request in requests]


def test_replay_has_the_post_editing_tasks_measures():
    drafts, edited = ["a x c", "d e f", "g x i", "k j"], ["a b c", "d e f", "g h i", "j k"]
    given, corrector, draft = mtloop.replay([Filler(), Corrector()], ["source"] * 4, edited, draft=drafts).rows
    assert [corrector[key] for key in ("modified", "improved", "worsened", "precision")] == [3, 1, 1, 1 / 3]
    assert corrector["edits_made"] == {"insertions": 0, "deletions": 1, "substitutions": 2, "shifts": 0}
    assert corrector["edits_left"] == {"insertions": 1, "deletions": 0, "substitutions": 1, "shifts": 1}
    assert (draft["system"], draft["modified"], draft["precision"]) == ("draft", 0, None)
    assert [row["given"] for row in (given, corrector, draft)] == ["typed words", "draft", "draft"]
    assert (given["templates_empty"], given["templates_without_blank"]) == (1, 0)
    assert [row["baseline"] for row in (given, corrector, draft)] == [None, None, "Corrector"]


def test_post_editing_and_interaction_meet_on_one_scale():
    rows = mtloop.simulate([Corrector(), Filler()], ["a c"], ["a b c"], draft=["a x c"]).rows
    assert [(row["system"], row["cost"]) for row in rows] == [("Corrector", 0), ("filler", 1), ("draft", 2)]


def test_a_named_draft_row_is_not_doubled():
    rows = mtloop.replay(["draft:name=nothing", Corrector()], ["source"], ["a"], draft=["b"]).rows
    assert [row["system"] for row in rows] == ["nothing", "Corrector"]
