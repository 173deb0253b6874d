"""The classes of tokens that a rule may allow next. No class holds a control token."""

from enum import IntEnum

import torch
from torch import Tensor

from mtloop.harness.core.words import RAW, continues_run
from mtloop.systems.models.vocabulary import Vocabulary


class Allowed(IntEnum):
    TEXT = 0
    NEW_WORD = 1
    SAME_WORD = 2
    NOTHING = 3
    REST_OF_WORD = 4  # SAME_WORD, after an unfinished token


def mask_table(vocabulary: Vocabulary, size: int, device: torch.device) -> Tensor:
    """[classes, size], to be added to log-probabilities."""
    texts = [vocabulary.text(token) for token in range(size)]
    is_text = torch.tensor([bool(text) for text in texts], device=device)
    continues = torch.tensor([continues_run(text) for text in texts], device=device)
    letters = torch.tensor([text.lstrip().isalnum() and continues_run(text.lstrip()) for text in texts], device=device)
    # Not "3." nor "-", after which the text would hold a further word.
    within = torch.tensor([len(RAW.spans(f"a{text}")) == 1 for text in texts], device=device)
    classes = [is_text, is_text & ~continues, continues & within, is_text & False, letters]
    return torch.where(torch.stack(classes), 0.0, -torch.inf)


def within_word(allowed: Allowed) -> Allowed:
    """What `allowed` comes to after one of a vocabulary's unfinished tokens."""
    return Allowed.REST_OF_WORD if allowed == Allowed.SAME_WORD else allowed
