"""Where a search begins. Text that is known beforehand is read in one pass, not token by token."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch

from mtloop.systems.network.encoder_decoder import Padded
from mtloop.systems.search.masks import Allowed
from mtloop.systems.search.rule import Hypothesis, Rule
from mtloop.systems.search.stepper import Stepper

_ROUNDING_NATS = 1e-3


def after_forced_text(
    stepper: Stepper, rules: Sequence[Rule[Any]], start: int, device: torch.device
) -> list[Hypothesis]:
    """Each rule's hypothesis at its first choice."""
    leads = [_forced(rule) for rule in rules]
    if max(len(lead.tokens) for lead in leads) < 2:  # a step does as well
        return [Hypothesis(0.0, (), rule.start) for rule in rules]
    texts = Padded.of([lead.tokens for lead in leads], device)
    scores = stepper.read(texts, start).scores.where(texts.real, 0.0).sum(dim=1).tolist()
    return [lead._replace(score=score) for lead, score in zip(leads, scores, strict=True)]


def at_first_doubt(
    stepper: Stepper, rules: Sequence[Rule[Any]], drafts: Padded, margin: float, start: int
) -> list[Hypothesis | None]:
    """Sets each rule's floor at `margin` above its draft, and follows the draft as far as no other token clears that.

    None where no edit can.
    """
    reading, openings = stepper.read(drafts, start), []
    rows = (part.tolist() for part in (drafts.tokens, drafts.real.sum(dim=1), *reading))
    for rule, tokens, length, scores, rivals in zip(rules, *rows, strict=True):
        before = [0.0, *accumulate(scores[:length])]
        rule.floor = before[-1] + margin
        doubt = next((at for at in range(length) if before[at] + rivals[at] > rule.floor - _ROUNDING_NATS), None)
        openings.append(None if doubt is None else _along(rule, tokens[:doubt], before[doubt]))
    stepper.rewind(drafts.tokens.new_tensor([len(one.tokens) if one else 0 for one in openings]))
    return openings


def _forced(rule: Rule[Any]) -> Hypothesis:
    tokens: list[int] = []
    state = rule.start
    while True:
        allowed, named = rule.options(state, len(tokens))
        if allowed != Allowed.NOTHING or len(named) != 1 or rule.finished(after := rule.advance(state, named[0])):
            return Hypothesis(0.0, tuple(tokens), state)
        tokens.append(named[0])
        state = after


def _along(rule: Rule[Any], tokens: Sequence[int], score: float) -> Hypothesis:
    state = rule.start
    for token in tokens:
        state = rule.advance(state, token)
    return Hypothesis(score, tuple(tokens), state)
