"""From the decoder's states to log-probabilities. B is the batch, T a length, D the width, V the vocabulary."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from mtloop.harness.core.protocol import Precision
from mtloop.systems.inference.products import product
from mtloop.systems.network.encoder_decoder import EncoderDecoder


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
