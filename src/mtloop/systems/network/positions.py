"""The two ways in which a network learns where its tokens stand."""

import math

import torch
from torch import Tensor, nn

from mtloop.systems.network.architecture import Architecture


def sinusoids(positions: Tensor, shape: Architecture) -> Tensor:
    """Vaswani et al. 2017, section 3.5, with the sines before the cosines. [T] to [T, width]."""
    half = shape.width // 2
    # fairseq counts on from its padding token's number, and its slowest rate is exactly 1/10,000.
    positions, steps = (positions + 2, half - 1) if shape.positions == "fairseq" else (positions, half)
    rates = torch.exp(torch.arange(half, device=positions.device) * (-math.log(10_000) / steps))
    angles = positions[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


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
