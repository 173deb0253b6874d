"""The segments that one system won and lost against another, held to exports and to sacrebleu."""

from random import Random

import pytest
import sacrebleu

import mtloop
from mtloop.api.reports import compared
from mtloop.catalogue import experiment_of
from mtloop.harness.reports.breakdown import breakdown, duel

WORDS = ["Haus", "Garten", "Fenster", "Straße", "Wasser", "Himmel", "Abend", "Morgen", "Freund", "Arbeit"]
REFERENCES = [" ".join(Random(number).sample(WORDS, 3 + number % 7)) for number in range(24)]
SOURCES = [f"{number} words that stand for a sentence" for number in range(24)]


def spoiled(seed):
    chance = Random(seed)
    return [" ".join(word if chance.random() < 0.75 else "falsch" for word in line.split()) for line in REFERENCES]


OUTPUTS = {"a": spoiled(1), "b": spoiled(2)}


def duel_by(key, ours=0, theirs=1):
    with compared(1, "mtloop.db") as comparison:
        experiment = experiment_of(comparison.run)
        [metric] = [one for one in experiment.rankings(experiment.report(comparison)) if one.key == key]
        arms = [experiment.rounds(comparison, comparison.entries[at]) for at in (ours, theirs)]
        found = duel(*arms, metric)
        counted, _ = breakdown(arms, metric, arms[1].entry.label, {"all": range(comparison.run.segments)})
    assert (counted.wins, counted.ties, counted.losses) == (len(found.won), found.ties, len(found.lost))
    return found


def check(found, ours, theirs, sign):
    gains = [sign * (mine - other) for mine, other in zip(ours, theirs, strict=True)]
    for gaps, direction in ((found.won, 1), (found.lost, -1)):
        widths = sorted((direction * gain for gain in gains if direction * gain > 1e-9), reverse=True)
        assert widths
        assert [direction * gains[gap.segment] for gap in gaps] == pytest.approx(widths)
        assert all((gap.ours, gap.theirs) == pytest.approx((ours[gap.segment], theirs[gap.segment])) for gap in gaps)


def test_a_ranking_lists_the_widest_gaps_first_by_each_measure():
    mtloop.compare(outputs=OUTPUTS, source=SOURCES, reference=REFERENCES)
    costs = mtloop.frames(1).dialogues.pivot(index="segment", columns="system", values="cost")
    check(duel_by("cost"), list(costs["a"]), list(costs["b"]), -1)
    chrfs = [
        [sacrebleu.sentence_chrf(line, [wanted]).score for line, wanted in zip(lines, REFERENCES, strict=True)]
        for lines in OUTPUTS.values()
    ]
    for key in ("chrf", "bleu"):  # there is no TER to stand for BLEU
        check(duel_by(key), *chrfs, 1)


def test_where_there_is_ter_its_edits_stand_for_bleu():
    mtloop.compare(outputs=OUTPUTS, source=SOURCES, reference=REFERENCES, metrics=["ter"])
    ter = sacrebleu.TER(case_sensitive=True)
    edits = [
        [ter.sentence_score(line, [wanted]).num_edits for line, wanted in zip(lines, REFERENCES, strict=True)]
        for lines in OUTPUTS.values()
    ]
    for key in ("bleu", "ter"):
        check(duel_by(key), *edits, -1)


def test_times_are_means_over_people_on_the_segments_that_both_conditions_have(write):
    lines = ["x,1,a,10", "y,1,a,30", "z,1,b,50", "x,2,b,8", "y,2,a,9", "z,3,a,70", "x,4,a,5", "y,4,b,5"]
    write("times.csv", ["person,segment,condition,seconds,words", *(f"{line},10" for line in lines)])
    mtloop.import_timed("times.csv", pair="en-de")
    assert duel_by("ms_per_word") == ([(0, 20, 50, 30)], [(1, 9, 8, -1)], 1)
