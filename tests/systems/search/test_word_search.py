"""The search is held to the exact expectation, under a model that is small enough to enumerate."""

from collections import Counter

import pytest
import torch

from mtloop.systems.model.vocabulary import SPECIALS, Vocabulary
from mtloop.systems.search import word_search
from mtloop.systems.search.rule import mask_table
from mtloop.systems.search.stepper import Stepper

TEXTS = ["", "", "", " Das", " Haus", "boot", " Ha", "se", " im"]
# With their probabilities. The last has two fills.
OUTPUTS = {(3, 4, 1): 0.4, (3, 4, 5, 1): 0.25, (6, 7, 8, 4, 1): 0.2, (3, 6, 7, 1): 0.1, (4, 2, 6, 7, 1): 0.05}


class Pieces(Vocabulary):
    def __init__(self):
        super().__init__(b"", TEXTS, SPECIALS, 0)

    def encode(self, text, glued=False):
        return [6] if text == "Ha" and not glued else [self.unknown]

    def encode_source(self, text, prompt=""):
        return []


class Listed(Stepper):
    def __init__(self):
        self.rows = None

    def step(self, tokens, parents):
        asked = zip(tokens[0].tolist(), parents[0].tolist(), strict=True)
        self.rows = [() if self.rows is None else (*self.rows[parent], token) for token, parent in asked]
        found = torch.zeros(len(self.rows), len(TEXTS))
        for row, written in zip(found, self.rows, strict=True):
            for output, probability in OUTPUTS.items():
                if output[: len(written)] == written:
                    row[output[len(written)]] += probability
        return (found / found.sum(dim=1, keepdim=True)).log()[None]


def expected(closers):
    vocabulary = Pieces()
    search = word_search.WordSearch(vocabulary, mask_table(vocabulary, len(TEXTS), torch.device("cpu")), "Ha", bool)
    return {word: mass for word, mass in search.expected(Listed(), closers, 10).items() if mass > 1e-6}


def test_a_word_counts_in_every_output_and_at_every_place(monkeypatch):
    monkeypatch.setattr(word_search, "_SHARPNESS", 1)
    monkeypatch.delitem(OUTPUTS, (4, 2, 6, 7, 1))
    exact = Counter()
    for output, probability in OUTPUTS.items():
        exact.update({word: probability / 0.95 for word in Pieces().decode(output).split() if word.startswith("Ha")})
    assert expected([1]) == pytest.approx(dict(exact))


def test_only_the_last_fill_counts(monkeypatch):
    monkeypatch.setattr(word_search, "_SHARPNESS", 1)
    assert expected([2, 1]) == pytest.approx({"Hase": 0.05})
