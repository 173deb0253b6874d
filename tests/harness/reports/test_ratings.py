from itertools import permutations

import numpy as np
import pytest

from mtloop.harness.reports.ratings import alpha_of


def by_pairs(units):
    """Alpha as it is defined: the disagreement of pairs within units, over that of all pairs."""
    everything = [score for scores in units for score in scores]
    observed = sum((a - b) ** 2 / (len(scores) - 1) for scores in units for a, b in permutations(scores, 2))
    return 1 - observed / len(everything) / np.mean([(a - b) ** 2 for a, b in permutations(everything, 2)])


def test_alpha_is_that_of_krippendorffs_own_example():
    """Four observers with gaps, from "Computing Krippendorff's alpha-reliability" (2011)."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    alpha = alpha_of([(number, [float(digit) for digit in unit]) for number, unit in enumerate(units)])
    assert alpha.value == pytest.approx(0.849, abs=5e-4)


def test_alpha_follows_its_definition_on_any_scale():
    chance = np.random.default_rng(0)
    for offset in (0, 1e9):
        for _ in range(10):
            units = [offset + chance.normal(true, 1, chance.integers(2, 5)) for true in chance.normal(size=12)]
            alpha = alpha_of([(number // 2, scores) for number, scores in enumerate(units)])
            assert alpha.value == pytest.approx(by_pairs(units), abs=1e-5)
    assert alpha_of([(0, [3, 3]), (1, [3, 3])]) is None


@pytest.mark.also_on_postgresql
def test_the_report_gives_the_agreement_on_texts_that_several_rated(command, write):
    files = "--source", write("a.en", list("ABCD")), "--draft", write("a.mt", list("EFGH"))
    command("replay --system draft", *files, "--reference", write("a.de", list("IJKL")))
    write("first.csv", ["segment,score", "1,1", "2,3", "3,5", "4,2"])
    command("import scores first.csv --name adequacy --rater a")
    assert (command("report --json").json["agreement"], "agreement" in command("report").out) == ([], False)
    write("others.csv", ["segment,rater,score", "1,b,2", "2,b,3", "3,b,4", "1,c,1"])
    command("import scores others.csv --name adequacy")
    (found,) = command("report --json").json["agreement"]
    assert (found["score"], found["raters"], found["texts"]) == ("adequacy", 3, 3)
    assert found["alpha"] == pytest.approx(by_pairs([[1, 2, 1], [3, 3], [5, 4]]))
    assert f"{found['alpha']:.2f}" in command("report").out.partition("Raters' agreement")[2]
