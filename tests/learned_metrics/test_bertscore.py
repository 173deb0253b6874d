"""Against the package bert-score. tests/benchmarks/learned_metrics.py does the same with published models."""

from pathlib import Path

import pytest
import torch
from support.encoders import HYPOTHESES, REFERENCES, tiny_encoder

import mtloop
from mtloop.learned_metrics import bertscore

pytestmark = pytest.mark.slow


def ours(metric, hypotheses=HYPOTHESES, references=REFERENCES):
    return metric.score(references, hypotheses, references)


@pytest.mark.parametrize(("family", "layer"), [("bert", 1), ("bert", 3), ("distilbert", 2), ("roberta", 2), ("t5", 2)])
def test_each_score_is_that_of_the_package(family, layer, monkeypatch):
    import bert_score

    monkeypatch.setattr(bertscore, "_BATCH_TOKENS", 100)
    folder = tiny_encoder(family)
    theirs = bert_score.score(HYPOTHESES, REFERENCES, model_type=folder, num_layers=layer, batch_size=1)[2].tolist()
    assert max(theirs) - min(theirs) > 0.1
    metric = bertscore.BertScore(folder, layer)
    assert ours(metric, HYPOTHESES[:2], REFERENCES[:2]) == pytest.approx(theirs[:2], abs=1e-5)
    assert ours(metric) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("family", ["bert", "t5"])
def test_an_empty_text_scores_nothing(family):
    scores = ours(bertscore.BertScore(tiny_encoder(family)), ["", "Haus", " ", "Haus"], ["Haus", "", "", "Haus"])
    assert scores == pytest.approx([0, 0, 0, 1], abs=1e-6)


def test_the_command_shows_it_with_its_signature_and_says_what_was_cut(command, write):
    files = f"--hypothesis {write('h', HYPOTHESES)} --reference {write('r', REFERENCES)}"
    outcome = command(f"score {files} --metric bertscore:model={tiny_encoder('bert')} --json")
    assert outcome.rows[0]["score_bertscore"] == pytest.approx(torch.tensor(ours(bertscore.BertScore("bert"))).mean())
    assert "|layer:2|" in outcome.json["signatures"]["score_bertscore"]
    assert "only the start" in outcome.err


def test_other_weights_under_the_same_name_are_scored_anew():
    first = ours(bertscore.BertScore(tiny_encoder("bert")))
    assert ours(bertscore.BertScore(tiny_encoder("bert", seed=1))) != pytest.approx(first, abs=1e-3)


def test_a_model_that_cannot_serve_is_refused():
    folder = tiny_encoder("bert")
    with pytest.raises(mtloop.InputError, match="has 3 layers"):
        bertscore.BertScore(folder, layer=4)
    config = Path(folder, "config.json")
    config.write_text(config.read_text().replace('"num_hidden_layers": 3', '"num_hidden_layers": 4'))
    with pytest.raises(mtloop.InputError, match="lacks the weights"):
        bertscore.BertScore(folder, layer=4)
