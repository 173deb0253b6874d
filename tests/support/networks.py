"""Random networks of each shape that the engines take, and their scores with no engine."""

import torch
from support.tiny import random_network, word_vocabulary

from mtloop.systems.model.network import Padded

WORDS = list("abcdefgh")
VOCABULARY, CPU = word_vocabulary(WORDS), torch.device("cpu")
SHAPES = {
    "vaswani": {},
    "t5": {"positions": "relative", "position_range": 20, "norm": "rms", "norm_first": True, "bias": False},
    "dual": {"sources": 2, "tied_embeddings": False, "shared_encoder": False, "norm_first": True},
    "shared": {"sources": 2, "activation": "gelu", "positions": "fairseq", "head_width": 5},
    "marian": {"activation": "swish", "output_bias": True, "scale_output": True},
}


def network_of(shape, seed=0):
    network = random_network(VOCABULARY, seed, **SHAPES[shape])
    for parameter in network.parameters():  # or gains, biases and positions would all be 1 or 0
        parameter.add_(torch.randn_like(parameter) * 0.2)
    return network


def in_one_pass(network, inputs, tokens):
    """The log-probabilities before each of `tokens`, and after the last."""
    sides = [Padded.of([one], CPU) for one in inputs]
    return network(sides, Padded.of([[*tokens, 0]], CPU), VOCABULARY.start).log_softmax(1)


def draw(chance, least, most):
    return chance.choices(range(3, 11), k=chance.randint(least, most))
