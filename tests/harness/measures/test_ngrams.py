"""Our counting against sacrebleu's own, to the last digit."""

from random import Random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from mtloop.harness.measures.scores import Scoring

PIECES = [*"aab字の😀.,-3&' \t\n\u00a0", " ", " ", " a ", "Haus ", "&amp;", "<skipped>", "1.5"]


def segments(chance, count):
    """With one to three references, often short or empty."""
    return [
        tuple("".join(chance.choices(PIECES, k=chance.choice([0, 1, 3, 8, 25]))) for _ in range(chance.randint(2, 4)))
        for _ in range(count)
    ]


def peers():
    for tokenize, scoring in {
        "13a": {},
        "zh": {"script": "zh"},
        "char": {"script": "ja"},
        "none": {"tokenized": True},
    }.items():
        yield pytest.param(Scoring(**scoring).scores()["bleu"], BLEU(tokenize=tokenize, force=True), id=tokenize)
    yield pytest.param(Scoring().scores()["chrf"], CHRF(), id="chrf")
    yield pytest.param(Scoring().scores()["ter"], TER(case_sensitive=True), id="ter")


@pytest.mark.parametrize(("score", "peer"), list(peers()))
def test_statistics_and_scores_are_sacrebleus(score, peer, monkeypatch):
    monkeypatch.setattr("mtloop.harness.measures.scores._CHARACTERS_AT_ONCE", 500)
    texts = segments(Random(0), 300)
    theirs = [peer._extract_corpus_statistics([ours], [[one] for one in references])[0] for ours, *references in texts]
    assert score.table([None, *texts, texts[0]]).tolist() == [[0] * score.width, *theirs, theirs[0]]
    assert [list(score.statistics(*one)) for one in texts[:30]] == theirs[:30]
    sums = np.vstack([theirs, np.cumsum(theirs, axis=0)], dtype=float)
    expected = [peer._compute_score_from_stats(row).score for row in sums.tolist()]
    assert score.total(sums) == pytest.approx(expected, rel=1e-14)  # from Python 3.12 on, sum() rounds otherwise
    assert score.total(sums[-1].tolist()) == score.total(sums)[-1] > 0
