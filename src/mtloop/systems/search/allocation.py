"""Shares a beam among banks. A bank holds the candidates that have met the same number of constraint tokens."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeVar

Candidate = TypeVar("Candidate")


def allocate(candidates: Sequence[Candidate], banks: Sequence[int], width: int) -> list[Candidate]:
    """Each bank's best from the highest bank down, then each bank's second best, and so on (Hu et al. 2019).

    `candidates` are sorted best first. With more banks than slots, Post and Vilar 2018 give every slot to the
    highest bank, which writes the constraints back to back and ends too soon. That would be an unfair baseline.
    """
    by_bank = defaultdict(list)
    for candidate, bank in zip(candidates, banks, strict=True):
        by_bank[bank].append(candidate)
    stripes = zip_longest(*(by_bank[bank] for bank in sorted(by_bank, reverse=True)))
    return [candidate for stripe in stripes for candidate in stripe if candidate is not None][:width]
