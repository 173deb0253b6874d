"""Which system wins, where and how surely."""

import pytest
from support.scripted import Filler, Scripted

import mtloop
from mtloop.api.reports import compared
from mtloop.harness.experiments.constraints import Constraints
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.reports.breakdown import breakdown
from mtloop.harness.reports.curves import curves_of
from mtloop.harness.reports.metrics import BLEU, cost_metric

SOURCES = [f"das ist {'noch ' * number}ein Satz" for number in range(12)]
REFERENCES = [f"das ist {'noch ' * number}kein Satz" for number in range(12)]


class Listed:
    uses = "source"

    def __init__(self, name, texts):
        self.name, self.texts = name, texts

    def respond(self, requests):
        return [self.texts[int(request.segment or 0)] for request in requests]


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
    assert Simulate().headline(report).startswith(sentence)


def test_wins_and_losses_by_length_and_by_draft():
    mixed = REFERENCES[:3] + SOURCES[3:10] + ["falsch"] * 2
    mtloop.simulate([Listed("a", SOURCES), Listed("b", mixed)], SOURCES, REFERENCES)
    with compared(1, "mtloop.db") as comparison:
        traits = Simulate().traits(comparison)
        arms = [Simulate().rounds(comparison, entry) for entry in comparison.entries]
        for metric in (cost_metric(comparison.settings), BLEU):
            found = [
                (row.part, row.wins, row.ties, row.losses)
                for parts in (traits.by_length(), traits.by_draft())
                for row in breakdown(arms, metric, "a", parts)[1::2]
            ]
            assert found == [("1–10", 3, 4, 0), ("11–20", 0, 3, 2), ("0–20", 2, 7, 2), ("20–40", 1, 0, 0)]


def test_the_sentence_rests_on_the_segments_that_the_test_does(command, write):
    mtloop.simulate([Listed(name, SOURCES) for name in "ab"], SOURCES, REFERENCES)
    scores = [f"{n},a,{90 if n <= 8 else 0}" for n in range(1, 13)] + [f"{n},b,79" for n in range(1, 9)]
    command("import scores", write("scores.csv", ["segment,system,score", *scores]))
    report = mtloop.report()
    assert [row["score_score"] for row in report.rows] == [60, 79]
    [imported] = (metric for metric in Simulate().rankings(report) if metric.key == "score_score")
    sentence = Simulate().verdict(report, imported, "")
    assert sentence.startswith("a has the higher score: 90.000 against 79.000 for b")
    assert sentence.endswith("on the 8 segments that both have.")


def test_a_system_that_fails_is_no_yardstick():
    report = mtloop.simulate([Scripted(RuntimeError("down"), uses="source"), Listed("b", SOURCES)], SOURCES, REFERENCES)
    assert Simulate().headline(report).endswith("with scripted failing on 12 of 12.")
    with compared(1, "mtloop.db") as comparison:
        assert curves_of(Simulate(), comparison, report).post_editing.cost == 5


def test_the_sentence_is_about_the_most_constraints_that_two_systems_have():
    for systems, group in (([Listed("a", SOURCES), Filler()], 0), ([Listed("a", SOURCES), Filler(), Filler("y")], 5)):
        report = mtloop.constraints(systems, SOURCES, REFERENCES, limit=4)
        assert Constraints().headline(report).startswith(f"With {group} constraints")
