"""Decoding one token at a time: all that a search knows of a network."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from mtloop.systems.network.encoder_decoder import EncoderDecoder, Padded
from mtloop.systems.network.layers import Cache, Memory


class Stepper(Protocol):
    """Encoded inputs, B of them, each with W hypotheses. W may change from step to step."""

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Log-probabilities [B, W, V] after each of `tokens` [B, W] is appended to the hypothesis in `parents`."""

    def keep(self, rows: Tensor) -> None:
        """Forget all inputs but these."""


class NetworkStepper:
    """The hypotheses of one input share a cache, and each is shown only its own ancestors in it.

    So a step reorders one small mask, and never copies the keys and values.
    """

    def __init__(self, network: EncoderDecoder, inputs: Sequence[Padded]) -> None:
        self.network = network
        self.memories = network.encode(inputs)
        self.caches = [Cache() for _ in self.memories]
        device = inputs[0].tokens.device
        self.position = torch.zeros(1, dtype=torch.long, device=device)
        self.cached_positions = torch.zeros(0, dtype=torch.long, device=device)
        self.ancestors = torch.zeros(len(inputs[0].tokens), 1, 0, dtype=torch.bool, device=device)  # [B, W, cached]

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        batch, width = tokens.shape
        itself = torch.eye(width, dtype=torch.bool, device=tokens.device).expand(batch, -1, -1)
        self.ancestors = torch.cat([self.ancestors.take_along_dim(parents[:, :, None], dim=1), itself], dim=2)
        self.cached_positions = torch.cat([self.cached_positions, self.position.expand(width)])
        states = self.network.decoder(
            self.network.embed_target(tokens),
            self.position,
            self.cached_positions,
            self.ancestors[:, None],
            self.memories,
            self.caches,
        )
        self.position = self.position + 1
        return self.network.logits(states).float().log_softmax(dim=-1)

    def keep(self, rows: Tensor) -> None:
        self.ancestors = self.ancestors[rows]
        self.memories = [[Memory(*(part[rows] for part in memory)) for memory in block] for block in self.memories]
        for cache in self.caches:
            cache.keep(rows)


class EnsembleStepper:
    """Several networks with one vocabulary, their log-probabilities averaged."""

    def __init__(self, members: Sequence[Stepper]) -> None:
        self.members = members

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        return torch.stack([member.step(tokens, parents) for member in self.members]).mean(dim=0)

    def keep(self, rows: Tensor) -> None:
        for member in self.members:
            member.keep(rows)
