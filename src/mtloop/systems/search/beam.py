"""Batched beam search, and where it begins: text that is known beforehand is read in one pass, not token by token."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from mtloop.systems.model.network import Padded
from mtloop.systems.search.lookahead import looking_ahead
from mtloop.systems.search.rule import Allowed, Hypothesis, Rule
from mtloop.systems.search.stepper import Stepper, survivors

# Post and Vilar 2018, section 5: a hypothesis this far below a finished one is only writing garbage.
_HOPELESS_NATS = 20.0

_ROUNDING_NATS = 1e-3


@dataclass(frozen=True)
class BeamSearch:
    masks: Tensor
    start: int
    width: int
    length_penalty: float

    @torch.inference_mode()
    def run(
        self, stepper: Stepper, rules: Sequence[Rule[Any]], openings: Sequence[Hypothesis | None] = ()
    ) -> list[list[Hypothesis]]:
        """For each rule its finished hypotheses, best first. `openings` are what the stepper has read already."""
        openings = openings or _after_forced_text(stepper, rules, self.start, self.masks.device)
        beams = live = [_Beam(rule, [one] if one else [], []) for rule, one in zip(rules, openings, strict=True)]
        while going := survivors([bool(beam.live) for beam in live]):
            if len(going) < len(live):
                stepper.keep(going)
                live = [live[row] for row in going]
            if len(live) == 1 and live[0].rule.expected:
                live[0].live = looking_ahead(stepper, live[0].rule, live[0].live)
            for beam, candidates in zip(live, self._extend(stepper, live), strict=True):
                self._choose(beam, candidates)
        return [sorted(beam.finished, key=self._normalized(beam.rule), reverse=True) for beam in beams]

    def _normalized(self, rule: Rule[Any]) -> Callable[[Hypothesis], float]:
        return lambda one: float(one.score / (len(one.tokens) + rule.given_length) ** self.length_penalty)

    def _extend(self, stepper: Stepper, beams: Sequence["_Beam"]) -> Iterator[list[Hypothesis]]:
        """Each beam's candidates: for every hypothesis its best tokens, and those that the rule names."""
        width = max(len(beam.live) for beam in beams)
        rows = [beam.live + beam.live[:1] * (width - len(beam.live)) for beam in beams]
        options = [
            [beam.rule.options(one.state, len(one.tokens)) for one in row]
            for beam, row in zip(beams, rows, strict=True)
        ]
        tokens = [[one.tokens[-1] if one.tokens else self.start for one in row] for row in rows]
        parents = [[one.parent for one in row] for row in rows]
        for beam, choices in zip(beams, stepper.choices(tokens, parents, options, self.masks, self.width), strict=True):
            candidates = []
            for place, one in enumerate(beam.live):
                candidates += beam.rule.extended(one, choices[place], place)
            yield sorted(candidates, key=lambda candidate: -candidate.score)

    def _choose(self, beam: "_Beam", candidates: list[Hypothesis]) -> None:
        rule, normalized = beam.rule, self._normalized(beam.rule)
        if any(rule.finished(one.state) for one in candidates):
            beam.finished += [one for one in rule.select(candidates, self.width) if rule.finished(one.state)]
            candidates = [one for one in candidates if not rule.finished(one.state)]
        if beam.finished:
            best = max(beam.finished, key=normalized)
            candidates = [one for one in candidates if one.score > best.score - _HOPELESS_NATS]
            if not candidates or normalized(candidates[0]) <= normalized(best):
                candidates = []
        beam.live = rule.select(candidates, self.width)


@dataclass
class _Beam:
    rule: Rule[Any]
    live: list[Hypothesis]
    finished: list[Hypothesis]


def _after_forced_text(
    stepper: Stepper, rules: Sequence[Rule[Any]], start: int, device: torch.device
) -> list[Hypothesis]:
    """Each rule's hypothesis at its first choice."""
    leads = [_forced(rule) for rule in rules]
    if max(len(lead.tokens) for lead in leads) < 2:  # a step does as well
        return [Hypothesis(0.0, (), rule.start) for rule in rules]
    texts = Padded.of([lead.tokens for lead in leads], device)
    if not any(rule.scores_forced_text for rule in rules):
        stepper.skim(texts, start)
        return leads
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
