"""All that a search knows of a network. B is the batch, W the beam's width, T a length, V the vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from mtloop.systems.network.encoder_decoder import Padded


class Reading(NamedTuple):
    scores: Tensor  # [B, T], the log-probability of each token of a text
    rivals: Tensor  # [B, T], which no other token in its place exceeds


class Stepper(Protocol):
    """Encoded inputs, B of them, each with W hypotheses. W may change from step to step."""

    def read(self, texts: Padded, start: int) -> Reading:
        """Before any step, takes in one hypothesis for each input, in one pass. A step then gets its last token."""

    def rewind(self, lengths: Tensor) -> None:
        """As if the texts that were read had been only so long."""

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Log-probabilities [B, W, V] after each of `tokens` [B, W] is appended to the hypothesis in `parents`."""

    def keep(self, rows: Sequence[int]) -> None:
        """Forget all inputs but these, which are in the order that `survivors` gives."""


def survivors(going: Sequence[bool]) -> list[int]:
    """The rows that go on, the last of them moved into the gaps, so that the others' caches stay where they are."""
    count = sum(going)
    beyond = (row for row in range(count, len(going)) if going[row])
    return [row if going[row] else next(beyond) for row in range(count)]


class EnsembleStepper:
    """Several networks with one vocabulary, their log-probabilities averaged."""

    def __init__(self, members: Sequence[Stepper]) -> None:
        self.members = members

    def read(self, texts: Padded, start: int) -> Reading:
        readings = [member.read(texts, start) for member in self.members]
        return Reading(*(torch.stack(side).mean(dim=0) for side in zip(*readings, strict=True)))

    def rewind(self, lengths: Tensor) -> None:
        for member in self.members:
            member.rewind(lengths)

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        return torch.stack([member.step(tokens, parents) for member in self.members]).mean(dim=0)

    def keep(self, rows: Sequence[int]) -> None:
        for member in self.members:
            member.keep(rows)
