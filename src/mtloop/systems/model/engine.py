"""A trained network rebuilt for decoding: fewer, larger operations, in fp32 or bf16.

Each Fused class is the class of that name in network.py, as a plain object. In shapes, B is the batch, T and S are
lengths, D is the width, H the number of heads and V the vocabulary.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.harness.core.protocol import Precision
from mtloop.systems.model import network as trained
from mtloop.systems.model.backend import Product, product
from mtloop.systems.model.network import EncoderDecoder, Memory, Padded, hiding, sinusoids

Encoded = tuple[Tensor, Tensor]  # an encoder's states [B, S, D], and which of them are real [B, S]


class Engine:
    """The whole network. It shares only tables and norms with `network`, which may then be let go."""

    @torch.no_grad()
    def __init__(
        self, network: EncoderDecoder, precision: Precision = "fp32", shortlist: Sequence[int] | None = None
    ) -> None:
        self.shape, self.device = network.shape, network.device
        self.tables = [table.data for table in network.embeddings.parameters()]
        self.encoders = [FusedStack(one, precision) for one in network.encoders if isinstance(one, trained.Stack)]
        self.decoder = FusedStack(network.decoder, precision)
        crossing = [block.cross_attentions() for block in network.decoder.blocks if isinstance(block, trained.Block)]
        self.memorizers = [
            _fused([linear for attention in of_source for linear in (attention.key, attention.value)], precision)
            for of_source in zip(*crossing, strict=True)
        ]
        self.output = OutputLayer(network, precision, shortlist)

    def encode(self, source: int, inputs: Padded) -> Tensor:
        """[B, S, D]"""
        positions = torch.arange(inputs.tokens.size(1), device=self.device)[None]
        embedded = torch.embedding(self.tables[source % len(self.tables)], inputs.tokens)
        return self.encoders[source % len(self.encoders)](embedded, positions, positions, inputs.real[:, None, None])

    def memorize(self, source: int, encoded: Tensor) -> Tensor:
        """What the decoder's blocks read of a source: [B, blocks, 2, H, S, head_width]."""
        made = self.memorizers[source](encoded)
        parted = made.view(*encoded.shape[:2], self.shape.decoder_layers, 2, self.shape.heads, -1)
        return parted.permute(0, 2, 3, 4, 1, 5).contiguous()

    def embed_target(self, tokens: Tensor) -> Tensor:
        return torch.embedding(self.tables[-2 % len(self.tables)], tokens)


class CacheSlot(NamedTuple):
    """One block's part of the decoder's cache."""

    new: Tensor  # [B, T, 2, H, head_width], to be written
    keys: Tensor  # [B, H, S, head_width], the new ones included
    values: Tensor


class FusedStack:
    def __init__(self, its: trained.Stack, precision: Precision) -> None:
        self.shape, self.final_norm = its.shape, _norm_of(its.final_norm)
        self.blocks = [FusedBlock(block, precision) for block in its.blocks if isinstance(block, trained.Block)]
        self.by_distance = None  # [H, 2 * reach + 1], from keys far behind to keys far ahead
        if its.relative is not None:
            self.reach = its.relative.range
            distances = torch.arange(-self.reach, self.reach + 1, device=its.relative.weight.device)
            self.by_distance = its.relative(distances.new_zeros(1), distances)[0, :, 0].contiguous()

    def __call__(
        self,
        embedded: Tensor,  # [B, T, D]
        positions: Tensor,  # broadcasts to [B, T]
        key_positions: Tensor,  # broadcasts to [B, S]
        visible: Tensor,  # broadcasts to [B, 1, T, S]
        memories: Sequence[Sequence[Memory]] = (),  # for each block, for each source
        rooms: Sequence[CacheSlot] = (),
    ) -> Tensor:
        states = embedded * self.shape.width**0.5 if self.shape.scale_embeddings else embedded
        if self.by_distance is None:
            states = states + sinusoids(positions.flatten(), self.shape).view(*positions.shape, -1)
            bias = hiding(visible)
        else:
            ahead = (key_positions[:, None] + (self.reach - positions[:, :, None])).clamp_(0, 2 * self.reach)
            bias = torch.where(visible, self.by_distance[:, ahead].transpose(0, 1), -torch.inf).contiguous()
        for index, block in enumerate(self.blocks):
            states = block(states, bias, memories[index] if memories else (), rooms[index] if rooms else None)
        return self.final_norm(states)


class FusedBlock:
    def __init__(self, its: trained.Block, precision: Precision) -> None:
        self.own = FusedAttention(its.own, precision, to_self=True)
        self.cross = [FusedAttention(attention, precision, to_self=False) for attention in its.cross_attentions()]
        self.feed_forward = FusedSublayer(
            its.feed_forward, [its.feed_forward.widen], its.feed_forward.narrow, precision
        )
        self.activation = its.feed_forward.activation

    def __call__(
        self, states: Tensor, bias: Tensor, memories: Sequence[Memory] = (), room: CacheSlot | None = None
    ) -> Tensor:
        states = self.own.attend_to_self(states, bias, room)
        for attention, memory in zip(self.cross, memories, strict=True):
            states = attention.attend_to(states, memory)
        return self.feed_forward.leave(states, self.activation(self.feed_forward.enter(states)))


class FusedSublayer:
    """A skip connection around two products."""

    def __init__(
        self, its: trained.Sublayer, first: Sequence[nn.Linear], last: nn.Linear, precision: Precision
    ) -> None:
        norm, gain = _norm_of(its.norm), None
        if its.norm_first and isinstance(its.norm, nn.RMSNorm):
            norm, gain = _rms_less_its_gain(its.norm)
        self.before: Product = norm if its.norm_first else _unchanged
        self.after: Product = _unchanged if its.norm_first else norm
        self.first, self.last = _fused(first, precision, gain), _fused([last], precision)

    def enter(self, states: Tensor) -> Tensor:
        return self.first(self.before(states))

    def leave(self, states: Tensor, inner: Tensor) -> Tensor:
        return self.after(self.last(inner).add_(states))


class FusedAttention(FusedSublayer):
    def __init__(self, its: trained.Attention, precision: Precision, to_self: bool) -> None:
        super().__init__(its, [its.query, its.key, its.value] if to_self else [its.query], its.output, precision)
        self.heads, self.scale = its.heads, its.scale

    def attend_to_self(self, states: Tensor, bias: Tensor, room: CacheSlot | None) -> Tensor:
        made = self.enter(states).view(*states.shape[:2], 3, self.heads, -1)
        queries, keys, values = made.permute(2, 0, 3, 1, 4).unbind()
        if room is not None:
            room.new.copy_(made[:, :, 1:])
            _, keys, values = room
        return self._read(states, queries, keys, values, bias)

    def attend_to(self, states: Tensor, memory: Memory) -> Tensor:
        queries = self.enter(states).view(*states.shape[:2], self.heads, -1).transpose(1, 2)
        return self._read(states, queries, *memory)

    def _read(self, states: Tensor, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        read = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=self.scale)
        return self.leave(states, read.transpose(1, 2).flatten(2))


class Extras(NamedTuple):
    """For each request, the tokens that it adds to a shortlist."""

    tokens: Tensor  # [B, E], where V stands for none
    weights: Tensor  # [B, D, E]
    bias: Tensor  # [B, 1, E]


class OutputLayer:
    """With a shortlist, all probability goes to its tokens and to each request's extras."""

    def __init__(self, network: EncoderDecoder, precision: Precision, shortlist: Sequence[int] | None) -> None:
        self.table = [*network.embeddings.parameters()][-1].data
        self.size = len(self.table)
        self.bias = None if network.output_bias is None else network.output_bias.data
        self.scale = network.shape.width**-0.5 if network.shape.scale_output else 1.0
        self.listed = frozenset(shortlist or ())
        self.shortlist = None if shortlist is None else torch.tensor(sorted(self.listed), device=self.table.device)
        rows = slice(None) if self.shortlist is None else self.shortlist
        # What all rows share changes no probability, and would use up the few bits.
        self.centre = self.table[rows].mean(dim=0) * (precision != "fp32")
        weight = (self.table[rows] - self.centre).mul_(self.scale)
        self.product = product(weight, None if self.bias is None else self.bias[rows], precision)

    def extras(self, wanted: Sequence[Collection[int]]) -> Extras | None:
        if self.shortlist is None:
            return None
        lacking = [sorted({token for token in row if token < self.size} - self.listed) for row in wanted]
        most = max(1, *map(len, lacking))
        tokens = torch.tensor([row + [self.size] * (most - len(row)) for row in lacking], device=self.table.device)
        rows = tokens.clamp(max=self.size - 1)
        bias = torch.zeros_like(rows, dtype=torch.float) if self.bias is None else self.bias[rows]
        weights = (self.table[rows] - self.centre).mul_(self.scale).transpose(1, 2)
        return Extras(tokens, weights, bias.masked_fill(tokens == self.size, -torch.inf)[:, None])

    def log_probabilities(self, states: Tensor, extras: Extras | None) -> Tensor:
        """[B, T, D] to [B, T, V]."""
        logits = self.product(states)
        if extras is None or self.shortlist is None:
            return logits.log_softmax(dim=-1)
        found = torch.cat([logits, torch.baddbmm(extras.bias, states, extras.weights)], dim=-1).log_softmax(dim=-1)
        tokens = torch.cat([self.shortlist.expand(len(states), -1), extras.tokens], dim=-1)
        spread = found.new_full((*states.shape[:2], self.size + 1), -torch.inf)
        return spread.scatter_(2, tokens[:, None].expand_as(found), found)[:, :, : self.size]


def _fused(linears: Sequence[nn.Linear], precision: Precision, gain: Tensor | None = None) -> Product:
    """One product whose result is those of `linears`, side by side."""
    bias = None if linears[0].bias is None else torch.cat([linear.bias for linear in linears])
    weight = torch.cat([linear.weight for linear in linears]) if len(linears) > 1 else linears[0].weight.data
    return product(weight, bias, precision, gain)


def _norm_of(norm: nn.Module) -> Callable[[Tensor], Tensor]:
    if isinstance(norm, nn.RMSNorm | nn.LayerNorm):
        function: Callable[..., Tensor] = functional.rms_norm if isinstance(norm, nn.RMSNorm) else functional.layer_norm
        weights = {name: parameter.data for name, parameter in norm.named_parameters()}
        return partial(function, normalized_shape=list(norm.normalized_shape), eps=norm.eps, **weights)
    return _unchanged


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
