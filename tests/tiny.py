"""Small models with random weights."""

import torch
from safetensors.torch import save_file

from mtloop.systems.models import folder as layout
from mtloop.systems.network.architecture import Architecture
from mtloop.systems.network.encoder_decoder import EncoderDecoder


def random_network(vocabulary, seed, sharpness=1.0, **shape):
    torch.manual_seed(seed)
    sizes = {"width": 16, "feed_forward": 32, "heads": 2, "head_width": 8, "encoder_layers": 1, "decoder_layers": 2}
    network = EncoderDecoder(Architecture(vocabulary=vocabulary.size, **sizes | shape))
    network.randomize()
    network.embeddings[-1].weight.data *= sharpness
    return network.eval().requires_grad_(False)


def random_model(folder, kind, vocabulary, seed=0):
    network = random_network(vocabulary, seed, 3.0, sources=2 if kind == "ape" else 1, tied_embeddings=False)
    folder.mkdir(parents=True, exist_ok=True)
    layout.write_manifest(folder, layout.Manifest(kind=kind, pair="en-de", prompt="", architecture=network.shape))
    save_file(network.state_dict(), folder / layout.WEIGHTS)
    (folder / layout.VOCABULARY).write_bytes(vocabulary.serialized)
    return folder
