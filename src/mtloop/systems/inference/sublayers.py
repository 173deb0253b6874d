"""The sublayers of network/layers.py as plain objects. B is the batch, T and S are lengths, H the heads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.harness.core.protocol import Precision
from mtloop.systems.inference.products import Product, product
from mtloop.systems.network import layers


class Room(NamedTuple):
    """One block's part of the decoder's cache."""

    new: Tensor  # [B, T, 2, H, head_width], to be written
    keys: Tensor  # [B, H, S, head_width], the new ones included
    values: Tensor


def fused(linears: Sequence[nn.Linear], precision: Precision, gain: Tensor | None = None) -> Product:
    """One product whose result is those of `linears`, side by side."""
    bias = None if linears[0].bias is None else torch.cat([linear.bias for linear in linears])
    weight = torch.cat([linear.weight for linear in linears]) if len(linears) > 1 else linears[0].weight.data
    return product(weight, bias, precision, gain)


def norm_of(norm: nn.Module) -> Callable[[Tensor], Tensor]:
    if isinstance(norm, nn.RMSNorm | nn.LayerNorm):
        function: Callable[..., Tensor] = functional.rms_norm if isinstance(norm, nn.RMSNorm) else functional.layer_norm
        weights = {name: parameter.data for name, parameter in norm.named_parameters()}
        return partial(function, normalized_shape=list(norm.normalized_shape), eps=norm.eps, **weights)
    return _unchanged


class Sublayer:
    """A skip connection around two products."""

    def __init__(self, its: layers.Sublayer, first: Sequence[nn.Linear], last: nn.Linear, precision: Precision) -> None:
        norm, gain = norm_of(its.norm), None
        if its.norm_first and isinstance(its.norm, nn.RMSNorm):
            norm, gain = _rms_less_its_gain(its.norm)
        self.before: Product = norm if its.norm_first else _unchanged
        self.after: Product = _unchanged if its.norm_first else norm
        self.first, self.last = fused(first, precision, gain), fused([last], precision)

    def enter(self, states: Tensor) -> Tensor:
        return self.first(self.before(states))

    def leave(self, states: Tensor, inner: Tensor) -> Tensor:
        return self.after(self.last(inner).add_(states))


class Attention(Sublayer):
    def __init__(self, its: layers.Attention, precision: Precision, to_self: bool) -> None:
        super().__init__(its, [its.query, its.key, its.value] if to_self else [its.query], its.output, precision)
        self.heads, self.scale = its.heads, its.scale

    def attend_to_self(self, states: Tensor, bias: Tensor, room: Room | None) -> Tensor:
        made = self.enter(states).view(*states.shape[:2], 3, self.heads, -1)
        queries, keys, values = made.permute(2, 0, 3, 1, 4).unbind()
        if room is not None:
            room.new.copy_(made[:, :, 1:])
            _, keys, values = room
        return self._read(states, queries, keys, values, bias)

    def attend_to(self, states: Tensor, memory: layers.Memory) -> Tensor:
        queries = self.enter(states).view(*states.shape[:2], self.heads, -1).transpose(1, 2)
        return self._read(states, queries, *memory)

    def _read(self, states: Tensor, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        read = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=self.scale)
        return self.leave(states, read.transpose(1, 2).flatten(2))


class Block:
    def __init__(self, its: layers.Block, precision: Precision) -> None:
        self.own = Attention(its.own, precision, to_self=True)
        self.cross = [Attention(attention, precision, to_self=False) for attention in its.cross_attentions()]
        self.feed_forward = Sublayer(its.feed_forward, [its.feed_forward.widen], its.feed_forward.narrow, precision)
        self.activation = its.feed_forward.activation

    def __call__(
        self, states: Tensor, bias: Tensor, memories: Sequence[layers.Memory] = (), room: Room | None = None
    ) -> Tensor:
        states = self.own.attend_to_self(states, bias, room)
        for attention, memory in zip(self.cross, memories, strict=True):
            states = attention.attend_to(states, memory)
        return self.feed_forward.leave(states, self.activation(self.feed_forward.enter(states)))


def _unchanged(states: Tensor) -> Tensor:
    return states


def _rms_less_its_gain(norm: nn.RMSNorm) -> tuple[Callable[[Tensor], Tensor], Tensor]:
    """Three operations in place of six. The product that follows takes over the gain."""
    root = len(norm.weight) ** 0.5
    floor = norm.weight.new_tensor(root * (norm.eps or 0) ** 0.5)

    def normalized(states: Tensor) -> Tensor:
        length: Tensor = torch.linalg.vector_norm(states, dim=-1, keepdim=True)
        return states / length.hypot_(floor)

    return normalized, norm.weight * root
