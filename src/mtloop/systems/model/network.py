"""The Transformer encoder-decoder that every built-in system uses, as it is trained. engine.py rebuilds it to decode.

In shapes, B is the batch, T and S are lengths, D is the width, H the number of heads and V the vocabulary.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Self

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn import functional

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": functional.gelu,
    "swish": functional.silu,
}


class Architecture(BaseModel):
    """A network's shape, as a model folder stores it. The defaults are Transformer-base (Vaswani et al. 2017)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary: int = Field(gt=0)
    source_only: int = Field(0, ge=0)  # further tokens, which only an encoder reads; needs untied embeddings
    width: int = Field(512, gt=0)
    feed_forward: int = Field(2048, gt=0)
    decoder_feed_forward: int | None = Field(None, gt=0)  # if it is not the encoder's
    heads: int = Field(8, gt=0)
    head_width: int = Field(64, gt=0)
    encoder_layers: int = Field(6, gt=0)
    decoder_layers: int = Field(6, gt=0)
    max_tokens: int = Field(512, gt=0)  # of one input

    positions: Literal["sinusoidal", "fairseq", "relative"] = "sinusoidal"
    position_buckets: int = 32
    position_range: int = 128
    norm: Literal["layer", "rms"] = "layer"
    norm_first: bool = False
    norm_epsilon: float = 1e-5
    activation: Literal["relu", "gelu", "swish"] = "relu"
    bias: bool = True
    output_bias: bool = False
    # T5 folds the first two scales into its weights, and scales the output layer's input instead.
    scale_attention: bool = True
    scale_embeddings: bool = True
    scale_output: bool = False

    sources: Literal[1, 2] = 1
    shared_encoder: bool = True
    tied_embeddings: bool = True


class Padded(NamedTuple):
    """Token sequences of different lengths in one tensor."""

    tokens: Tensor  # [B, S]
    real: Tensor  # [B, S], False for padding

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device) -> Self:
        longest = max(map(len, sequences))
        tokens = torch.tensor([[*row, *[-1] * (longest - len(row))] for row in sequences], device=device)
        return cls(tokens.clamp(min=0), tokens >= 0)


class Memory(NamedTuple):
    """What an attention looks at."""

    keys: Tensor  # [B, H, S, head_width]
    values: Tensor
    bias: Tensor  # broadcasts to [B, H, T, S]


class Embedding(nn.Module):
    """A row for each token, read forwards at the input and transposed at the output."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, width))

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.weight)

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.weight)


class EncoderDecoder(nn.Module):
    """With two sources, the lower cross-attention reads the first input and the upper one the second."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        # Untied, there is a table for each source, one for the decoder's input and one for its output.
        untied = [*[shape.vocabulary + shape.source_only] * shape.sources, shape.vocabulary, shape.vocabulary]
        tables = [shape.vocabulary] if shape.tied_embeddings else untied
        self.embeddings = nn.ModuleList(Embedding(rows, shape.width) for rows in tables)
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary)) if shape.output_bias else None
        encoders = 1 if shape.shared_encoder else shape.sources
        self.encoders = nn.ModuleList(Stack(shape, shape.encoder_layers, 0) for _ in range(encoders))
        self.decoder = Stack(shape, shape.decoder_layers, shape.sources)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def randomize(self) -> None:
        for module in self.modules():
            if isinstance(module, Embedding):
                nn.init.normal_(module.weight, std=self.shape.width**-0.5)
            elif isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)

    def encode(self, inputs: Sequence[Padded]) -> list[list[Memory]]:
        """What each decoder block will read of each input."""
        encoded = []
        for index, (tokens, real) in enumerate(inputs):
            positions = torch.arange(tokens.size(1), device=tokens.device)
            encoder = self.encoders[index % len(self.encoders)]
            visible = real[:, None, None, :]
            encoded.append((encoder(self._table(index)(tokens), positions, visible), hiding(visible)))
        return [
            [attention.memorize(*source) for attention, source in zip(block.cross_attentions(), encoded, strict=True)]
            for block in self.decoder.blocks
            if isinstance(block, Block)
        ]

    def embed_target(self, tokens: Tensor) -> Tensor:
        embedded: Tensor = self._table(-2)(tokens)
        return embedded

    def logits(self, states: Tensor) -> Tensor:
        logits = self._table(-1).logits(states * self.shape.width**-0.5 if self.shape.scale_output else states)
        return logits if self.output_bias is None else logits + self.output_bias

    def forward(self, inputs: Sequence[Padded], target: Padded, start: int) -> Tensor:
        """The logits of each real target token, given those before it: [tokens, V]."""
        previous = functional.pad(target.tokens[:, :-1], (1, 0), value=start)
        positions = torch.arange(previous.size(1), device=previous.device)
        earlier = (positions[None, :] <= positions[:, None])[None, None]
        states = self.decoder(self.embed_target(previous), positions, earlier, self.encode(inputs))
        return self.logits(states[target.real])

    def _table(self, index: int) -> Embedding:
        table = self.embeddings[index % len(self.embeddings)]
        assert isinstance(table, Embedding)
        return table


class Stack(nn.Module):
    """An encoder, or with sources a decoder."""

    def __init__(self, shape: Architecture, layers: int, sources: int) -> None:
        super().__init__()
        self.shape = shape
        self.blocks = nn.ModuleList(Block(shape, sources) for _ in range(layers))
        self.relative = RelativePositions(shape, both_ways=not sources) if shape.positions == "relative" else None
        self.final_norm = _make_norm(shape) if shape.norm_first else nn.Identity()
        self.dropout = nn.Dropout(0.0)

    def forward(
        self,
        embedded: Tensor,  # [B, T, D]
        positions: Tensor,  # [T]
        visible: Tensor,  # broadcasts to [B, 1, T, T]
        memories: Sequence[Sequence[Memory]] = (),  # for each block, for each source
    ) -> Tensor:
        states = embedded * self.shape.width**0.5 if self.shape.scale_embeddings else embedded
        bias = hiding(visible)
        if self.relative is None:
            states = states + sinusoids(positions, self.shape)
        else:
            bias = (bias + self.relative(positions, positions)).contiguous()
        states = self.dropout(states)
        for index, block in enumerate(self.blocks):
            states = block(states, bias, memories[index] if memories else ())
        result: Tensor = self.final_norm(states)
        return result


class Sublayer(nn.Module):
    """A skip connection, with its normalization before or after."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.norm = _make_norm(shape)
        self.norm_first = shape.norm_first
        self.dropout = nn.Dropout(0.0)

    def enter(self, states: Tensor) -> Tensor:
        return self.norm(states) if self.norm_first else states

    def leave(self, states: Tensor, change: Tensor) -> Tensor:
        states = states + (self.dropout(change) if self.training else change)
        return states if self.norm_first else self.norm(states)


class Attention(Sublayer):
    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        inner = shape.heads * shape.head_width
        self.query = nn.Linear(shape.width, inner, shape.bias)
        self.key = nn.Linear(shape.width, inner, shape.bias)
        self.value = nn.Linear(shape.width, inner, shape.bias)
        self.output = nn.Linear(inner, shape.width, shape.bias)
        self.heads = shape.heads
        self.scale = shape.head_width**-0.5 if shape.scale_attention else 1.0

    def memorize(self, states: Tensor, bias: Tensor) -> Memory:
        return Memory(self._split(self.key(states)), self._split(self.value(states)), bias)

    def attend_to_self(self, states: Tensor, bias: Tensor) -> Tensor:
        entered = self.enter(states)
        return self.leave(states, self._read(entered, self.memorize(entered, bias)))

    def attend_to(self, states: Tensor, memory: Memory) -> Tensor:
        return self.leave(states, self._read(self.enter(states), memory))

    def _read(self, states: Tensor, memory: Memory) -> Tensor:
        queries = self._split(self.query(states))
        if queries.is_cpu and queries.dtype == torch.bfloat16:  # there, bf16 attention is the slower by far
            with torch.autocast("cpu", enabled=False):
                queries, keys, values, bias = (part.float() for part in (queries, *memory))
                read = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=self.scale)
        else:
            read = functional.scaled_dot_product_attention(queries, *memory, scale=self.scale)
        joined: Tensor = self.output(read.transpose(1, 2).flatten(2))
        return joined

    def _split(self, states: Tensor) -> Tensor:
        return torch.unflatten(states, -1, (self.heads, -1)).transpose(1, 2)


class FeedForward(Sublayer):
    def __init__(self, shape: Architecture, inner: int) -> None:
        super().__init__(shape)
        self.widen = nn.Linear(shape.width, inner, shape.bias)
        self.activation = _ACTIVATIONS[shape.activation]
        self.narrow = nn.Linear(inner, shape.width, shape.bias)

    def forward(self, states: Tensor) -> Tensor:
        return self.leave(states, self.narrow(self.activation(self.widen(self.enter(states)))))


class Block(nn.Module):
    """Self-attention, one cross-attention for each source, and a feed-forward layer.

    An encoder block has no source. Two stacked ones make the dual-source decoder of
    Junczys-Dowmunt and Grundkiewicz 2018, section 3.2.
    """

    def __init__(self, shape: Architecture, sources: int) -> None:
        super().__init__()
        self.own = Attention(shape)
        self.cross = nn.ModuleList(Attention(shape) for _ in range(sources))
        self.feed_forward = FeedForward(shape, (sources and shape.decoder_feed_forward) or shape.feed_forward)

    def forward(self, states: Tensor, bias: Tensor, memories: Sequence[Memory] = ()) -> Tensor:
        states = self.own.attend_to_self(states, bias)
        for attention, memory in zip(self.cross_attentions(), memories, strict=True):
            states = attention.attend_to(states, memory)
        result: Tensor = self.feed_forward(states)
        return result

    def cross_attentions(self) -> list[Attention]:
        return [attention for attention in self.cross if isinstance(attention, Attention)]


class RelativePositions(nn.Module):
    """A learned attention bias for each bucket of distances (Raffel et al. 2020, section 2.1)."""

    def __init__(self, shape: Architecture, both_ways: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape.position_buckets, shape.heads))
        self.both_ways = both_ways
        self.buckets = shape.position_buckets // 2 if both_ways else shape.position_buckets
        self.range = shape.position_range

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Positions [Q] and [K] to a bias [1, heads, Q, K]."""
        ahead = keys[None, :] - queries[:, None]
        distance = ahead.abs() if self.both_ways else (-ahead).clamp(min=0)
        exact = self.buckets // 2
        growth = torch.log(distance.clamp(min=exact) / exact) / math.log(self.range / exact)
        coarse = (exact + (growth * (self.buckets - exact)).long()).clamp(max=self.buckets - 1)
        bucket = torch.where(distance < exact, distance, coarse)
        if self.both_ways:
            bucket = bucket + (ahead > 0) * self.buckets
        return self.weight[bucket].permute(2, 0, 1)[None]


def sinusoids(positions: Tensor, shape: Architecture) -> Tensor:
    """Vaswani et al. 2017, section 3.5, with the sines before the cosines. [T] to [T, width]."""
    half = shape.width // 2
    # fairseq counts on from its padding token's number, and its slowest rate is exactly 1/10,000.
    positions, steps = (positions + 2, half - 1) if shape.positions == "fairseq" else (positions, half)
    rates = torch.exp(torch.arange(half, device=positions.device) * (-math.log(10_000) / steps))
    angles = positions[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def _make_norm(shape: Architecture) -> nn.Module:
    kind = nn.RMSNorm if shape.norm == "rms" else nn.LayerNorm
    return kind(shape.width, eps=shape.norm_epsilon)


def hiding(visible: Tensor) -> Tensor:
    return torch.zeros_like(visible, dtype=torch.float).masked_fill_(~visible, -torch.inf)


def reshaped(network: EncoderDecoder, shape: Architecture, tables_by_role: bool = True) -> EncoderDecoder:
    """Grows a one-source network into a shape that post-editing or the papers' ablations need.

    Each cross-attention, encoder or table that `network` lacks is a copy of its first.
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
