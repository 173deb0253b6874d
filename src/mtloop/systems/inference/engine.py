"""The whole network for decoding. B is the batch, T and S are lengths, H the heads, D the width."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mtloop.harness.core.protocol import Precision
from mtloop.systems.inference.output import OutputLayer
from mtloop.systems.inference.sublayers import Block, Room, fused, norm_of
from mtloop.systems.network import encoder_decoder as trained
from mtloop.systems.network import layers
from mtloop.systems.network.encoder_decoder import EncoderDecoder, Padded, hiding
from mtloop.systems.network.positions import sinusoids


class Stack:
    def __init__(self, its: trained.Stack, precision: Precision) -> None:
        self.shape, self.final_norm = its.shape, norm_of(its.final_norm)
        self.blocks = [Block(block, precision) for block in its.blocks if isinstance(block, layers.Block)]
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
        memories: Sequence[Sequence[layers.Memory]] = (),  # for each block, for each source
        rooms: Sequence[Room] = (),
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


class Engine:
    """It shares only tables and norms with `network`, which may then be let go."""

    @torch.no_grad()
    def __init__(
        self, network: EncoderDecoder, precision: Precision = "fp32", shortlist: Sequence[int] | None = None
    ) -> None:
        self.shape, self.device = network.shape, network.device
        self.tables = [table.data for table in network.embeddings.parameters()]
        self.encoders = [Stack(one, precision) for one in network.encoders if isinstance(one, trained.Stack)]
        self.decoder = Stack(network.decoder, precision)
        crossing = [block.cross_attentions() for block in network.decoder.blocks if isinstance(block, layers.Block)]
        self.memorizers = [
            fused([linear for attention in of_source for linear in (attention.key, attention.value)], precision)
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
