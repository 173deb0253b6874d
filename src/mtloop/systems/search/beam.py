"""Batched beam search. B is the batch, W the beam's width, V the vocabulary."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from mtloop.systems.network.stepper import Stepper
from mtloop.systems.search.masks import Allowed

State = TypeVar("State")

# Post and Vilar 2018, section 5: a hypothesis this far below a finished one is only writing garbage.
_HOPELESS_NATS = 20.0


class Hypothesis(NamedTuple):
    score: float  # log-probability
    tokens: tuple[int, ...]
    state: Any
    parent: int = 0  # its place in the last step's beam


class Rule(ABC, Generic[State]):
    """What may be written for one request. Every path through it must end."""

    start: State
    floor = -math.inf  # hypotheses that score no better are of no use
    given_length = 0  # tokens of the translation that the model does not write; they count towards its length

    @abstractmethod
    def options(self, state: State, length: int) -> tuple[Allowed, Sequence[int]]:
        """The class of tokens that may come next, and single tokens that may too."""

    @abstractmethod
    def advance(self, state: State, token: int) -> State: ...

    @abstractmethod
    def finished(self, state: State) -> bool: ...

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        """Which of `candidates`, sorted best first, make the next beam."""
        return candidates[:width]


@dataclass(frozen=True)
class Search:
    masks: Tensor
    start: int
    width: int
    length_penalty: float

    @torch.inference_mode()
    def run(self, stepper: Stepper, rules: Sequence[Rule[Any]]) -> list[list[Hypothesis]]:
        """For each rule its finished hypotheses, best first."""
        beams = [_Beam(rule, [Hypothesis(0.0, (), rule.start)], []) for rule in rules]
        live = beams
        while live:
            for beam, candidates in zip(live, self._extend(stepper, live), strict=True):
                self._choose(beam, candidates)
            going = [row for row, beam in enumerate(live) if beam.live]
            if 0 < len(going) < len(live):
                stepper.keep(self._tensor(going))
            live = [live[row] for row in going]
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
        most = max(len(named) for row in options for _, named in row)
        log_probabilities = stepper.step(
            self._tensor([[one.tokens[-1] if one.tokens else self.start for one in row] for row in rows]),
            self._tensor([[one.parent for one in row] for row in rows]),
        )  # [B, W, V]
        named_tokens = self._tensor([[[*named, *[0] * (most - len(named))] for _, named in row] for row in options])
        named_scores = log_probabilities.gather(2, named_tokens).tolist()
        log_probabilities += self.masks[self._tensor([[int(allowed) for allowed, _ in row] for row in options])]
        best = log_probabilities.topk(min(self.width, log_probabilities.size(2)))
        best_scores, best_tokens = best.values.tolist(), best.indices.tolist()
        for row, beam in enumerate(beams):
            candidates = []
            for place, one in enumerate(beam.live):
                scores = dict(zip(best_tokens[row][place], best_scores[row][place], strict=True))
                scores.update(zip(options[row][place][1], named_scores[row][place], strict=False))
                candidates += [
                    Hypothesis(one.score + score, (*one.tokens, token), beam.rule.advance(one.state, token), place)
                    for token, score in scores.items()
                    if one.score + score > beam.rule.floor
                ]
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

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.masks.device)


@dataclass
class _Beam:
    rule: Rule[Any]
    live: list[Hypothesis]
    finished: list[Hypothesis]
