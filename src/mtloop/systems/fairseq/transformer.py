"""Reads fairseq's Transformer into our network, without fairseq."""

import re
from pathlib import Path

from torch import Tensor

from mtloop.harness.core.languages import Pair
from mtloop.systems.fairseq.checkpoint import Checkpoint, read_checkpoint
from mtloop.systems.fairseq.dictionaries import SPECIALS, read_vocabulary
from mtloop.systems.models.assembling import Tables, assemble
from mtloop.systems.models.hub import file_hash
from mtloop.systems.models.model import Model
from mtloop.systems.models.unsupported import Unsupported, expect

# An architecture of the user's own may keep these weights and compute something else, so only fairseq's are read.
_ARCHITECTURES = re.compile(
    r"transformer(_base|_tiny|_iwslt_de_en|_wmt_en_de(_big(_t2t)?)?|_vaswani_wmt_en_(de|fr)_big)?"
)
_SWITCHED_OFF = (
    "encoder_learned_pos",
    "decoder_learned_pos",
    "no_token_positional_embeddings",
    "layernorm_embedding",
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "no_cross_attention",
    "cross_self_attention",
    "layer_wise_attention",
    "base_layers",
    "quant_noise_pq",
    "encoder_xformers_att_config",
    "decoder_xformers_att_config",
    "prepend_bos",
)
# Version marks, sinusoids, and release 0.12's copies of the encoder's weights for a fused kernel.
_REDUNDANT = re.compile(
    r"\w+\.(version|embed_positions\.(_float_tensor|weights))|encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_\w+"
)
_NUMBERED_NORMS = {
    "encoder": ["self_attn_layer_norm", "final_layer_norm"],
    "decoder": ["self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"],
}


def read_fairseq(path: Path, pair: Pair) -> Model:
    checkpoint = read_checkpoint(path)
    _check(checkpoint)
    settings, vocabulary, weights = checkpoint.settings, read_vocabulary(checkpoint, pair), _current(checkpoint.weights)
    source, target = weights.pop("encoder.embed_tokens.weight"), weights.pop("decoder.embed_tokens.weight")
    shared = settings.get("share_decoder_input_output_embed") or settings.get("share_all_embeddings")
    output = weights.pop("decoder.output_projection.weight", target if shared else None)
    if output is None:
        raise ValueError("no output layer")
    network = assemble(
        weights,
        Tables(source, target, output, SPECIALS),
        vocabulary,
        settings["encoder_attention_heads"],
        positions="fairseq",
        norm_first=settings.get("encoder_normalize_before", False),
        activation=settings.get("activation_fn") or "relu",
        scale_embeddings=not settings.get("no_scale_embedding"),
        max_tokens=settings.get("max_source_positions") or 1024,
    )
    provenance = {"model": str(path.parent.resolve() / path.name), "sha256": file_hash(path)}
    return Model(network, vocabulary, {checkpoint.pair(pair): ""}, provenance)


def _check(checkpoint: Checkpoint) -> None:
    settings = checkpoint.settings
    if not _ARCHITECTURES.fullmatch(str(settings.get("arch"))):
        raise Unsupported(f"arch={settings.get('arch')}")
    expect(settings, **dict.fromkeys(_SWITCHED_OFF, False))
    if settings.get("activation_fn") != "gelu":
        expect(settings, activation_fn="relu")
    for option in ("attention_heads", "normalize_before"):
        if settings.get(f"encoder_{option}", False) != settings.get(f"decoder_{option}", False):
            raise Unsupported(f"an encoder_{option} that is not its decoder_{option}")
    if settings.get("decoder_normalize_before"):
        expect(settings, no_decoder_final_norm=False)
        if checkpoint.weights.get("decoder.version", [1])[0] <= 2:  # fairseq then drops the last norm
            raise Unsupported("decoder_normalize_before in the layout of fairseq 0.7 or earlier")


def _current(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights under the names of fairseq's last release."""
    weights: dict[str, Tensor] = {}
    for name, tensor in stored.items():
        if _REDUNDANT.fullmatch(name):
            continue
        if found := re.fullmatch(r"(.*attn)\.in_proj_(weight|bias)", name):
            weights |= {f"{found[1]}.{x}_proj.{found[2]}": part for x, part in zip("qkv", tensor.chunk(3), strict=True)}
        elif found := re.fullmatch(r"((\w+)\.layers\.\d+)\.layer_norms\.(\d)\.(\w+)", name):
            weights[f"{found[1]}.{_NUMBERED_NORMS[found[2]][int(found[3])]}.{found[4]}"] = tensor
        else:
            weights["decoder.output_projection.weight" if name == "decoder.embed_out" else name] = tensor
    return weights
