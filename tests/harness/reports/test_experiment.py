import pytest
import sacrebleu
from support.scripted import Filler, Scripted

import mtloop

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
