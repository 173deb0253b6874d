"""Grows a one-source network into the shapes that the papers' ablations need."""

import re

import torch

from mtloop.systems.network.architecture import Architecture
from mtloop.systems.network.encoder_decoder import EncoderDecoder


def reshaped(network: EncoderDecoder, shape: Architecture, tables_by_role: bool = True) -> EncoderDecoder:
    """A network of `shape`. Each cross-attention, encoder or table that `network` lacks is a copy of its first.

    Adapters of format 1 were trained on untied tables that kept their numbers, not their roles.
    """
    if shape == network.shape:
        return network
    old = network.state_dict()
    if tables_by_role and not network.shape.tied_embeddings and shape.sources > network.shape.sources:
        old["embeddings.3.weight"] = old.pop("embeddings.2.weight")
        old["embeddings.2.weight"] = old.pop("embeddings.1.weight")
    with torch.device("meta"):
        grown = EncoderDecoder(shape)
    weights = {
        name: old[name] if name in old else old[re.sub(r"(cross|encoders|embeddings)\.\d+", r"\1.0", name)].clone()
        for name in grown.state_dict()
    }
    grown.load_state_dict(weights, assign=True)
    return grown
