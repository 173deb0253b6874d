"""Small models with random weights."""

import io

import sentencepiece
import torch
from safetensors.torch import save_file

from mtloop.systems.model import folder as layout
from mtloop.systems.model.engine import Engine
from mtloop.systems.model.model import Confidence
from mtloop.systems.model.network import Architecture, EncoderDecoder, Padded
from mtloop.systems.model.vocabulary import SPECIALS, SentinelVocabulary
from mtloop.systems.search.stepper import EngineStepper


def random_network(vocabulary, seed, sharpness=1.0, **shape):
    torch.manual_seed(seed)
    sizes = {"width": 16, "feed_forward": 32, "heads": 2, "head_width": 8, "encoder_layers": 1, "decoder_layers": 2}
    network = EncoderDecoder(Architecture(vocabulary=vocabulary.size, **sizes | shape))
    network.randomize()
    network.embeddings[-1].weight.data *= sharpness
    return network.eval().requires_grad_(False)


def random_model(folder, kind, vocabulary, seed=0, **shape):
    source_only = len(vocabulary.dictionaries.source.symbols) if getattr(vocabulary, "source_offset", 0) else 0
    wiring = {"sources": 2 if kind == "ape" else 1, "source_only": source_only, "tied_embeddings": False}
    network = random_network(vocabulary, seed, 3.0, **wiring, **shape)
    folder.mkdir(parents=True, exist_ok=True)
    # Long words get a high confidence and short ones a low one, so some are offered and some are not.
    weights = {"characters": [3.0], "removed_here": [0.0]}
    confidence = Confidence(weights=weights, biases=[-3.0], output=[]) if kind == "infill" else None
    manifest = layout.Manifest(kind=kind, pair="en-de", prompt="", architecture=network.shape, confidence=confidence)
    layout.write_manifest(folder, manifest)
    save_file(network.state_dict(), folder / layout.WEIGHTS)
    (folder / layout.VOCABULARY).write_bytes(vocabulary.serialized)
    return folder


def word_vocabulary(words):
    """One token for each word, so that every sentence has one spelling."""
    serialized = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(words[first : first + 200]) for first in range(0, len(words), 200)] * 10),
        model_writer=serialized,
        model_type="word",
        vocab_size=len(words) + 3,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return SentinelVocabulary(serialized.getvalue())


def stepper_for(network, requests, wanted=(), **numerics):
    """Each request is a list of tokens for each source."""
    engine = Engine(network, **numerics)
    sides = [Padded.of(side, network.device) for side in zip(*requests, strict=True)]
    return EngineStepper(engine, [(engine.encode(at, side), side.real) for at, side in enumerate(sides)], wanted)


def log_probabilities(network, inputs, targets):
    """Of each whole output for the same inputs, in one pass, with no cache and no search."""
    padded = Padded.of(targets, network.device)
    logits = network([Padded.of([one] * len(targets), network.device) for one in inputs], padded, SPECIALS.start)
    of_tokens = logits.log_softmax(1).gather(1, padded.tokens[padded.real][:, None])
    return [float(output.sum()) for output in of_tokens.split([len(target) for target in targets])]
