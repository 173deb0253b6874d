"""Reads T5 checkpoints in the Hugging Face layout, from the hub or a folder."""

import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.files import fetch
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import Architecture, EncoderDecoder
from mtloop.systems.model.pretrained.conversion import our_name
from mtloop.systems.model.vocabulary import SentinelVocabulary

_FILES = ("config.json", "spiece.model", "model.safetensors")
_RENAMES = (
    (r"^shared\.", "embeddings.0."),
    (r"^encoder\.", "encoders.0."),
    (r"block\.0\.layer\.0\.SelfAttention\.relative_attention_bias", "relative"),
    (r"final_layer_norm", "final_norm"),
    (r"block\.", "blocks."),
    (r"layer\.0\.", "own."),
    (r"(decoder.*)layer\.1\.", r"\1cross.0."),
    (r"layer\.[12]\.", "feed_forward."),
    (r"SelfAttention\.|EncDecAttention\.|DenseReluDense\.|layer_(?=norm)", ""),
    (r"\.q\.", ".query."),
    (r"\.k\.", ".key."),
    (r"\.v\.", ".value."),
    (r"\.o\.", ".output."),
    (r"\.wi\.", ".widen."),
    (r"\.wo\.", ".narrow."),
)


def is_original_t5(name: str, config: dict[str, Any], revision: str | None) -> bool:
    """In its shape and in its files."""
    if config.get("feed_forward_proj", "relu") != "relu" or not config.get("tie_word_embeddings", True):
        return False
    if (folder := Path(name).expanduser()).is_dir():
        return all((folder / file).is_file() for file in _FILES)
    try:
        fetch(name, _FILES, revision)
    except InputError:
        return False
    return True


def read_t5(name: str, revision: str | None = None) -> Model:
    paths, provenance = fetch(name, _FILES, revision)
    config_path, vocabulary_path, weights_path = paths
    try:
        config = json.loads(config_path.read_bytes())
        network = _network(_architecture(config, name), weights_path)
        return Model(network, SentinelVocabulary(vocabulary_path.read_bytes()), _prompts(config), provenance)
    except InputError:
        raise
    except (ValueError, KeyError, AttributeError, RuntimeError, SafetensorError):
        raise InputError(f"The files of model {name} are damaged or not T5's: fetch them again.") from None


def _architecture(config: dict[str, Any], name: str) -> Architecture:
    if config.get("model_type") != "t5" or config.get("feed_forward_proj", "relu") != "relu":
        raise InputError(f"Model {name} is not an original T5 or a Marian model: train from one that is.")
    return Architecture(
        vocabulary=config["vocab_size"],
        source_only=0,
        width=config["d_model"],
        feed_forward=config["d_ff"],
        decoder_feed_forward=None,
        heads=config["num_heads"],
        head_width=config["d_kv"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        max_tokens=config.get("n_positions", 512),
        positions="relative",
        position_buckets=config["relative_attention_num_buckets"],
        position_range=config.get("relative_attention_max_distance", 128),
        norm="rms",
        norm_first=True,
        norm_epsilon=config["layer_norm_epsilon"],
        bias=False,
        scale_attention=False,
        scale_embeddings=False,
        scale_output=True,
    )


def _network(shape: Architecture, path: Path) -> EncoderDecoder:
    weights = {our_name(name, _RENAMES): tensor.float() for name, tensor in load_file(path).items()}
    if "lm_head.weight" in weights and not torch.equal(weights["lm_head.weight"], weights["embeddings.0.weight"]):
        raise ValueError("the original T5 ties its output layer")
    with torch.device("meta"):
        network = EncoderDecoder(shape)
    network.load_state_dict({name: weights[name] for name in network.state_dict()}, assign=True)
    return network


def _prompts(config: dict[str, Any]) -> dict[str, str]:
    tasks = config.get("task_specific_params") or {}
    return {
        "-".join(found.groups()): task.get("prefix", "")
        for name, task in tasks.items()
        if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }
