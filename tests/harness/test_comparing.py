"""Intervals against sacrebleu's, runs against each other, and the sentence that sums a report up."""

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.presenting.verdict import headline, verdict, yardsticks
from mtloop.harness.reports.breakdown import breakdown, contestant, traits_of
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.effort import effort_of
from mtloop.harness.reports.latency import history_of
from mtloop.harness.store.runs import Store

SOURCES = [f"das ist {'noch ' * number}ein Satz" for number in range(12)]
REFERENCES = [f"das ist {'noch ' * number}kein Satz" for number in range(12)]


class Listed:
    uses = "source"

    def __init__(self, name, texts):
        self.name, self.texts = name, texts

    def respond(self, requests):
        return [self.texts[int(request.segment or 0)] for request in requests]


@pytest.mark.data
def test_intervals_agree_with_sacrebleus_bootstrap(data):
    drafts, references = (
        (data / f"ape/wiki21-en-de/dev.{side}").read_text("utf-8").split("\n")[:300] for side in ("mt", "pe")
    )
    [row] = mtloop.score(drafts, references, tokenized=True).rows
    for name, metric in (
        ("bleu", BLEU(tokenize="none", force=True)),
        ("chrf", CHRF()),
        ("ter", TER(case_sensitive=True)),
    ):
        theirs, (low, high) = metric.corpus_score(drafts, [references], n_bootstrap=1000), row["intervals"][name]
        assert (high - low) / 2 == pytest.approx(float(theirs._ci), rel=0.1)
        assert (high + low) / 2 == pytest.approx(float(theirs._mean), abs=0.1 * float(theirs._ci))


def test_runs_on_the_same_data_compare_as_one_run_would_but_not_in_time():
    together = mtloop.simulate([Filler(), Filler("kein", "better")], SOURCES, REFERENCES).rows
    for system in (Filler(), Filler("kein", "better"), Filler()):
        mtloop.simulate(system, SOURCES, REFERENCES)
    first, better, copy = mtloop.report([2, 3, 4]).rows
    assert [row["label"] for row in (first, better, copy)] == ["filler (run 2)", "better (run 3)", "filler (run 4)"]
    assert mtloop.report([2, 3]).rows[1]["p"]["bleu"] == together[1]["p"]["bleu"]
    assert set(copy["p"].values()) == {1}
    assert "ms_first" in together[1]["p"]
    assert "ms_first" not in better["p"]
    assert mtloop.report([2, 4], baseline="filler (run 4)").rows[0]["baseline"] == "filler (run 4)"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"limit": 5}, "data differs"), ({"rounds": 1}, "rounds differs"), ({"tokenized": True}, "tokenized differs")],
)
def test_other_runs_are_never_mixed(changes, reason):
    for settings in ({}, changes):
        mtloop.simulate(Filler(), SOURCES, REFERENCES, **settings)
    with pytest.raises(mtloop.InputError, match=reason):
        mtloop.report([1, 2])


@pytest.mark.parametrize(
    ("order", "sentence"),
    [
        ("copying", "There is only one system here, so nothing is compared."),
        ("copying copying", "copying #2 and copying tie on edit cost, at 5.0."),
        ("copying right", "right has the lower edit cost: 0.0 against 5.0 for copying, the baseline, a significant"),
        ("right copying near", "right has the lowest edit cost: 0.0 against 0.4 for near, the next best, which may be"),
    ],
)
def test_the_sentence_names_the_winner_and_how_sure_that_is(order, sentence):
    texts = {"copying": SOURCES, "right": REFERENCES, "near": SOURCES[:1] + REFERENCES[1:]}
    report = mtloop.simulate([Listed(name, texts[name]) for name in order.split()], SOURCES, REFERENCES)
    assert headline(report).startswith(sentence)


def test_wins_and_losses_by_length_and_by_draft():
    mixed = REFERENCES[:3] + SOURCES[3:10] + ["falsch"] * 2
    mtloop.simulate([Listed("a", SOURCES), Listed("b", mixed)], SOURCES, REFERENCES)
    with Store("mtloop.db") as store:
        comparison = Comparison(store, store.runs())
        traits = traits_of(comparison)
        for key in ("cost", "bleu"):
            contestants = {entry.label: contestant(comparison, entry, key) for entry in comparison.entries}
            found = [
                (row["part"], row["wins"], row["ties"], row["losses"])
                for parts in (traits.by_length(), traits.by_draft())
                for row in breakdown(contestants, "a", parts)[1::2]
            ]
            assert found == [("1–10", 3, 4, 0), ("11–20", 0, 3, 2), ("0–20", 2, 7, 2), ("20–40", 1, 0, 0)]


def test_the_sentence_rests_on_the_segments_that_the_test_does(command, write):
    mtloop.simulate([Listed(name, SOURCES) for name in "ab"], SOURCES, REFERENCES)
    scores = [f"{n},a,{90 if n <= 8 else 0}" for n in range(1, 13)] + [f"{n},b,79" for n in range(1, 9)]
    command("import scores", write("scores.csv", ["segment,system,score", *scores]))
    report = mtloop.report()
    assert [row["score_score"] for row in report.rows] == [60, 79]
    sentence = verdict(report, yardsticks(report)["score_score"], "")
    assert sentence.startswith("a has the higher score: 90.000 against 79.000 for b")
    assert sentence.endswith("on the 8 segments that both have.")


def test_a_system_that_fails_is_no_yardstick():
    report = mtloop.simulate([Scripted(RuntimeError("down"), uses="source"), Listed("b", SOURCES)], SOURCES, REFERENCES)
    assert headline(report).endswith("with scripted failing on 12 of 12.")
    with Store("mtloop.db") as store:
        assert effort_of(Comparison(store, store.runs()), report).post_editing["cost"] == 5


def test_the_sentence_is_about_the_most_constraints_that_two_systems_have():
    for systems, group in (([Listed("a", SOURCES), Filler()], 0), ([Listed("a", SOURCES), Filler(), Filler("y")], 5)):
        assert headline(mtloop.constraints(systems, SOURCES, REFERENCES)).startswith(f"With {group} constraints")


def test_two_systems_of_one_name_keep_their_own_latency_history():
    mtloop.constraints([Filler(), Filler()], SOURCES, REFERENCES)
    with Store("mtloop.db") as store:
        assert [row["label"] for row in history_of(Comparison(store, store.runs()))] == ["filler", "filler #2"]
