"""The guided stepper, against its formula worked out place by place."""

import math

import numpy as np
import pytest
import torch
from support.tiny import random_network, stepper_for, word_vocabulary

from mtloop.systems.search import guided
from mtloop.systems.search.guided import Guide, GuidedStepper
from mtloop.systems.search.rule import Allowed, Unwritten, mask_table

VOCABULARY = word_vocabulary(list("abcdef"))
TEXTS = [[*VOCABULARY.encode(text), VOCABULARY.end] for text in ("a b a c", "b a d")]
A, B, SIMILARITY, LENGTH = -1.0, -4.0, 0.5, 8


def by_hand(model, written):
    weights, characters = dict(model), 2 * len(written)
    for text in TEXTS:
        for at, token in enumerate(text):
            ours, theirs = ["start"] * 2 + written, ["start"] * 2 + text[:at]
            run = max(
                size for size in range(min(len(ours), len(theirs)) + 1) if ours[::-1][:size] == theirs[::-1][:size]
            )
            distance = math.log1p(abs(LENGTH * at / len(text) - characters) / 4)
            a = A + guided._A_FOLLOWS * (run > 0) + guided._A_DISTANCE * distance
            b = B + guided._B_FOLLOWS * (run > 0) + guided._B_RUN * SIMILARITY * math.log1p(run)
            b += guided._B_DISTANCE * distance * (run < 2)
            b += guided._B_WRITTEN * (written.count(token) > text[:at].count(token))
            weights[token] += model[token] * math.exp(a) + math.exp(b)
    return {token: math.log(weight / sum(weights.values())) for token, weight in weights.items()}


@pytest.mark.parametrize("text", ["a b a c", "b a b a d", "f a c"])
@torch.inference_mode()
def test_each_step_mixes_the_model_with_every_place(text):
    network, places = random_network(VOCABULARY, 0), sum(map(len, TEXTS))
    a, b, similarity = (np.full(places, value, np.float32) for value in (A, B, SIMILARITY))
    where = np.array([at / len(one) for one in TEXTS for at in range(len(one))], np.float32)
    numbers = np.repeat([0, 1], list(map(len, TEXTS)))
    guide = Guide(np.concatenate(TEXTS), numbers, a, b, similarity, where, LENGTH, VOCABULARY)
    plain, inner = (stepper_for(network, [[TEXTS[0]]]) for _ in range(2))
    stepper, masks = GuidedStepper(inner, [guide], [Unwritten()]), mask_table(VOCABULARY, VOCABULARY.size, "cpu")
    tokens, everything = VOCABULARY.encode(text), [[(Allowed.TEXT, range(VOCABULARY.size))]]
    for length, last in enumerate([VOCABULARY.start, *tokens]):
        model = dict(enumerate(plain.step(torch.tensor([[last]]), torch.tensor([[0]]))[0, 0].exp().tolist()))
        expected = by_hand(model, tokens[:length])
        expected[VOCABULARY.end] -= guided._EARLY_END * max(LENGTH - 2 * length, 0) ** 2 / (LENGTH + 1)
        assert stepper.choices([[last]], [[0]], everything, masks, 2) == [[pytest.approx(expected, abs=1e-4)]]
