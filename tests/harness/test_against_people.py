"""People's templates replayed, a simulation beside people, and consistency."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support.logged import REFERENCES, SOURCES, TEXTS, whole_log
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop import Revision, Round, Span
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.correlation import ranking

FIRST, SECOND = [1, 3, 2, 1, 3, 2, 3, 1], [1, 2, 3, 1, 3, 1, 3, 2]


@pytest.fixture
def people(command):
    files = [whole_log(f"{name}/dba_ende.json", typed.__getitem__) for name, typed in (("a", FIRST), ("b", SECOND))]
    assert command("import imtlab", TEXTS, *files, whole_log("a/prefix_ende.json", logged=False)).status == 0


def test_templates_go_out_with_their_history_which_is_not_charged(people):
    system = Scripted("unused", REFERENCES[0])
    [row] = mtloop.replay(system, from_run=1, limit=3).rows
    assert [request.template.to_wire() for request in system.requests] == [["Xaus Hauss", None]] * 3
    histories = [[past.text for past in request.history] for request in system.requests]
    assert histories == [["Xaus Hauss falsch"], ["Xaus Hauss falsch"], [None]]
    assert (row["segments"], row["sentences"], row["ter"], row["exact"], row["cost"], row["kept"]) == (3, 1, 0, 1, 0, 0)
    assert "ter" not in row["intervals"]  # one sentence, however many templates
    assert [len(one.rounds) for one in stored_dialogues(2)[0]] == [1, 1, 1]


def test_replayed_templates_batch_resume_and_refuse(people, command):
    alone, batched = (mtloop.replay(Filler(), from_run=1, batch=size).rows[0] for size in (1, 5))
    assert (alone["ter"], alone["segments"], batched["ms_median"]) == (batched["ter"], 24, None)
    assert mtloop.replay(Filler(), from_run=1, batch=5, resume=True).run == 3
    assert "towards a given reference" in command("report 2 3").out
    for options, remedy in (("2", "not of people"), ("1 --source s.en", "--source"), ("1 --pair en-fr", "--pair")):
        assert remedy in command("replay --system draft --from-run", options).refusal
    assert "lacks some responses" in command("replay --system draft --from-run 1").refusal


def test_costs_are_matched_by_text_and_correlate_as_scipy_says(people, command):
    systems = [Filler(name="lcd"), Filler(name="mine", uses="prefix")]
    mtloop.simulate(systems, ["Not theirs", *SOURCES[::-1]], ["Nicht ihrer", *REFERENCES[::-1]], rounds=1)
    costs = mtloop.frames(2, cost="imtlab").dialogues.query("system == 'lcd'").set_index("source").cost[SOURCES]
    theirs = np.mean([FIRST, SECOND], axis=0) + 2
    found = command("report 2 --against 1 --json").json
    [row] = found["rows"]
    assert (row["against"], row["matched_by"], row["same_model"], row["segments"]) == ("dba (IMTLab)", "kind", False, 8)
    assert (found["settings"]["unmatched"], found["ranking"]) == (["mine", "prefix (IMTLab)"], None)
    expected = {
        "people_cost": theirs.mean(),
        "pearson": stats.pearsonr(costs, theirs)[0],
        "spearman": stats.spearmanr(costs, theirs)[0],
        "length_pearson": stats.pearsonr(range(8), theirs)[0],
        "people_spearman": stats.spearmanr(FIRST, SECOND)[0],
        "pearson_beyond_length": stats.pearsonr(
            *(side - np.polyval(np.polyfit(range(8), side, 1), range(8)) for side in (costs.to_numpy(), theirs))
        )[0],
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    for name in ("a.md", "a.tex", "a.html"):
        command("report 2 --against 1 --match mine=prefix --output", name)
        assert all(words in Path(name).read_text("utf-8") for words in ("different models", "of 1 pairs"))
    assert "pearson_low" in command("report 2 --against 1 --format csv").out
    assert "has no system" in command("report 2 --against 1 --match mine=leca").refusal
    assert "one import or study" in command("report 2 --against 2").refusal


def test_a_ranking_is_only_as_sure_as_the_gaps_are_large():
    chance = np.random.default_rng(0)
    simulated = np.array([[0.0], [10], [20]]) + chance.normal(size=(3, 50))
    assert ranking(simulated, simulated, list("abc"), 0)["alike_in_resamples"] == 1
    assert ranking(simulated, -simulated, list("abc"), 0)["kendall_tau"] == -1
    noise = chance.normal(size=(3, 50))
    assert ranking(simulated, noise - noise.mean(axis=1, keepdims=True), list("abc"), 0)["alike_in_resamples"] < 0.4


@pytest.mark.parametrize(("response", "surviving"), [("Die Tür ist rot", 3), ("Die Tür war rot", 2), ("rot ist", 1)])
def test_consistency_counts_whole_untouched_words(response, surviving):
    kept = [Span("keep", text, text) for text in ("Die Tür", " ", " ist rot")]
    revision = Revision([kept[0], Span("delete", "en"), kept[1], Span("blank", "da"), kept[2]])
    rounds = Round(text="Die Türen da ist rot"), Round(revision=revision, text=response)
    assert list(Consistency(RAW).of(Dialogue(Segment(0, "", ""), "", rounds, Revision())))[1] == (surviving, 3)


def test_a_prefix_system_answers_for_the_text_right_of_the_blank():
    first = "a b X Y Z f g"
    systems = [Scripted(first, "a b c d e f g"), Scripted(first, "a b c d e", uses="prefix"), Filler(uses="source")]
    rows = mtloop.simulate(systems, ["source"], ["a b c d e f g"], rounds=1).rows
    assert [row["consistency"] for row in rows] == [1, 0.5, None]
