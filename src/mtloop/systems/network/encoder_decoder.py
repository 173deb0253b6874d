"""The whole network. B is the batch, T and S are lengths, D is the width, V the vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.systems.network.architecture import Architecture
from mtloop.systems.network.layers import Block, Memory, make_norm
from mtloop.systems.network.positions import RelativePositions, sinusoids


class Padded(NamedTuple):
    """Token sequences of different lengths in one tensor."""

    tokens: Tensor  # [B, S]
    real: Tensor  # [B, S], False for padding

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device) -> Self:
        longest = max(map(len, sequences))
        tokens = torch.tensor([[*row, *[-1] * (longest - len(row))] for row in sequences], device=device)
        return cls(tokens.clamp(min=0), tokens >= 0)


class Embedding(nn.Module):
    """A row for each token, read forwards at the input and transposed at the output."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, width))

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.weight)

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.weight)


class Stack(nn.Module):
    """An encoder, or with sources a decoder."""

    def __init__(self, shape: Architecture, layers: int, sources: int) -> None:
        super().__init__()
        self.shape = shape
        self.blocks = nn.ModuleList(Block(shape, sources) for _ in range(layers))
        self.relative = RelativePositions(shape, both_ways=not sources) if shape.positions == "relative" else None
        self.final_norm = make_norm(shape) if shape.norm_first else nn.Identity()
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


def hiding(visible: Tensor) -> Tensor:
    return torch.zeros_like(visible, dtype=torch.float).masked_fill_(~visible, -torch.inf)
