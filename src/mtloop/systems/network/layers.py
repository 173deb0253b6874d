"""The Transformer's blocks. B is the batch, T and S are lengths, H is the number of heads."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.systems.network.architecture import Architecture

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": functional.gelu,
    "swish": functional.silu,
}


class Memory(NamedTuple):
    """What an attention looks at."""

    keys: Tensor  # [B, H, S, head_width]
    values: Tensor
    bias: Tensor  # broadcasts to [B, H, T, S]


def make_norm(shape: Architecture) -> nn.Module:
    kind = nn.RMSNorm if shape.norm == "rms" else nn.LayerNorm
    return kind(shape.width, eps=shape.norm_epsilon)


class Sublayer(nn.Module):
    """A skip connection, with its normalization before or after."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.norm = make_norm(shape)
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
