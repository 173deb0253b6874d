"""Grows a one-source network into the shapes that the papers' ablations need."""

import re

import torch

from mtloop.systems.network.architecture import Architecture
from mtloop.systems.network.encoder_decoder import EncoderDecoder


def reshaped(network: EncoderDecoder, shape: Architecture) -> EncoderDecoder:
    """A network of `shape`. Each cross-attention, encoder or table that `network` lacks is a copy of its first."""
    if shape == network.shape:
        return network
    old = network.state_dict()
    with torch.device("meta"):
        grown = EncoderDecoder(shape)
    weights = {
        name: old[name] if name in old else old[re.sub(r"(cross|encoders|embeddings)\.\d+", r"\1.0", name)].clone()
        for name in grown.state_dict()
    }
    grown.load_state_dict(weights, assign=True)
    return grown
