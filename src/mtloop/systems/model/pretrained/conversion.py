"""Puts the weights of a Marian or fairseq Transformer into our network. The two name their layers alike."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mtloop.systems.model.dictionary import CONTROL_ROWS, DictionaryVocabulary
from mtloop.systems.model.files import Unsupported
from mtloop.systems.model.network import Architecture, EncoderDecoder
from mtloop.systems.model.vocabulary import Specials

_RENAMES = (
    (r"^encoder\.", "encoders.0."),
    (r"\.layers\.", ".blocks."),
    (r"\.layer_norm\.", ".final_norm."),
    (r"final_layer_norm", "feed_forward.norm"),
    (r"_layer_norm", ".norm"),
    (r"self_attn\.", "own."),
    (r"encoder_attn\.", "cross.0."),
    (r"\.q_proj\.", ".query."),
    (r"\.k_proj\.", ".key."),
    (r"\.v_proj\.", ".value."),
    (r"\.out_proj\.", ".output."),
    (r"\.fc1\.", ".feed_forward.widen."),
    (r"\.fc2\.", ".feed_forward.narrow."),
)


class Tables(NamedTuple):
    source: Tensor
    target: Tensor
    output: Tensor
    source_specials: Specials
    output_bias: Tensor | None = None


def assemble(
    layers: Mapping[str, Tensor], tables: Tables, vocabulary: DictionaryVocabulary, heads: int, **settings: Any
) -> EncoderDecoder:
    """Sizes come from the weights. Every weight must find a place, so that no part of a model is silently lost."""
    source, target, output = tables.source.float(), tables.target.float(), tables.output.float()
    sides, width = vocabulary.dictionaries, target.size(1)
    if source.size(1) != width or output.size(1) != width or width % 2:
        raise Unsupported("embeddings of different widths, or of an odd width")
    if [len(source), len(target), len(output)] != [len(sides.source.symbols), *[len(sides.target.symbols)] * 2]:
        raise ValueError("the dictionaries are not those of the weights")
    tied = sides.joined and torch.equal(source, target) and torch.equal(target, output)
    embeddings = [_with_control_rows(table) for table in ([target] if tied else [source, target, output])]
    if not sides.joined:
        embeddings[0] = _reading_both(source, embeddings[1], tables.source_specials, sides.specials)
    shape = Architecture(
        vocabulary=vocabulary.size,
        source_only=0 if sides.joined else len(source),
        width=width,
        heads=heads,
        head_width=width // heads,
        tied_embeddings=tied,
        output_bias=True,
        **_sizes(layers),
        **settings,
    )
    bias = torch.zeros(len(output)) if tables.output_bias is None else tables.output_bias.float().flatten()
    weights = {f"embeddings.{index}.weight": table for index, table in enumerate(embeddings)}
    weights["output_bias"] = torch.cat([bias, torch.full((CONTROL_ROWS,), -torch.inf)])
    with torch.device("meta"):
        network = EncoderDecoder(shape)
    places = network.state_dict().keys()
    for name, tensor in layers.items():
        if our_name(name) not in places:
            raise Unsupported(f"the weights {name}")
        weights[our_name(name)] = tensor.to(torch.float32, copy=True)
    network.load_state_dict(weights, assign=True)
    return network


def open_control_tokens(network: EncoderDecoder) -> None:
    """A plain model gives our added tokens no probability, so that its own are as they were. Training needs them."""
    if network.output_bias is not None:
        network.output_bias.data.nan_to_num_(neginf=0.0)


def our_name(name: str, renames: Sequence[tuple[str, str]] = _RENAMES) -> str:
    """What our network calls a weight. Each of `renames` is a pattern and its replacement."""
    for theirs, ours in renames:
        name = re.sub(theirs, ours, name)
    return name


def _with_control_rows(table: Tensor) -> Tensor:
    """The mean row plus orthogonal waves: adapters are changes to these rows, so they must not rest on a generator."""
    width = table.size(1)
    angles = torch.arange(1, CONTROL_ROWS + 1)[:, None] * (torch.arange(width) + 0.5) * (math.pi / width)
    return torch.cat([table, table.mean(0) + math.sqrt(2) * table.std() * angles.cos()])


def _reading_both(source: Tensor, target: Tensor, theirs: Specials, ours: Specials) -> Tensor:
    """An encoder's table for two dictionaries. It reads the target's tokens as the decoder does, until trained."""
    table = torch.cat([target, source])
    table[[ours.end, ours.unknown]] = source[[theirs.end, theirs.unknown]]
    return table


def _sizes(layers: Mapping[str, Tensor]) -> dict[str, Any]:
    def depth(stack: str) -> int:
        return sum(bool(re.fullmatch(rf"{stack}\.layers\.\d+\.fc1\.weight", name)) for name in layers)

    return {
        "encoder_layers": depth("encoder"),
        "decoder_layers": depth("decoder"),
        "feed_forward": len(layers["encoder.layers.0.fc1.weight"]),
        "decoder_feed_forward": len(layers["decoder.layers.0.fc1.weight"]),
    }
