"""Checks the previous response in one pass, so that a round searches only where the model has doubts.

A pass through the decoder spends most of its time reading weights, however few its tokens. So a hypothesis that has
rejoined the previous response takes that response's next tokens along, and the steps over them are then free, if the
hypotheses that were not foreseen are behind. This is speculative decoding (Leviathan et al. 2023) in a beam.

Only the int8 stepper foresees, so in fp32 and bf16 the search is the plain one.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from mtloop.systems.search.rule import Hypothesis, Rule
from mtloop.systems.search.stepper import Stepper

_MARGIN_NATS = 0.5  # chosen on newstest2013, as were the next
_GUESSES = (0, 1, 3, 5, 11)  # how many tokens are taken along, by how many agree with the previous response


def looking_ahead(stepper: Stepper, rule: Rule[Any], live: list[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses that the next step is to extend."""
    ranks = [(rule.progress(one.state), one.score) for one in live]
    contending = [
        not any(other >= progress and better > score + _MARGIN_NATS for other, better in ranks)
        for progress, score in ranks
    ]
    foreseen = [bool(one.tokens) and stepper.foresaw(one.parent, one.tokens[-1]) for one in live]
    if all(known for known, matters in zip(foreseen, contending, strict=True) if matters):
        return [one for one, known in zip(live, foreseen, strict=True) if known]
    guesses = [continuation(one.tokens, rule.expected) for one in compress(live, contending)]
    depth, each = min(map(len, guesses)), iter(guesses)  # beyond the shortest, a pass is needed anyway
    stepper.foresee([next(each)[:depth] if matters else () for matters in contending])
    return live


def continuation(tokens: Sequence[int], text: Sequence[int]) -> Sequence[int]:
    """What follows in `text` where it agrees best with the end of `tokens`. On a tie, at the nearest place."""

    def agreement(end: int) -> tuple[int, int]:
        most = min(end, len(tokens), len(_GUESSES) - 1)
        return next((n for n in range(most) if text[end - 1 - n] != tokens[-1 - n]), most), -abs(end - len(tokens))

    ends = [end for end, token in enumerate(text, 1) if token == tokens[-1]] if tokens else []
    if not ends:
        return ()
    end = max(ends, key=agreement)
    return text[end : end + _GUESSES[agreement(end)[0]]]
