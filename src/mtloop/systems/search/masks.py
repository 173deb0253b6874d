"""The classes of tokens that a rule may allow next. No class holds a control token."""

from enum import IntEnum

import torch
from torch import Tensor

from mtloop.harness.words import continues_run
from mtloop.systems.models.vocabulary import Vocabulary


class Allowed(IntEnum):
    TEXT = 0
    NEW_WORD = 1
    SAME_WORD = 2
    NOTHING = 3


def mask_table(vocabulary: Vocabulary, size: int, device: torch.device) -> Tensor:
    """[classes, size], to be added to log-probabilities."""
    texts = [vocabulary.text(token) for token in range(size)]
    is_text = torch.tensor([bool(text) for text in texts], device=device)
    continues = torch.tensor([continues_run(text) for text in texts], device=device)
    return torch.where(torch.stack([is_text, is_text & ~continues, continues, is_text & False]), 0.0, -torch.inf)
