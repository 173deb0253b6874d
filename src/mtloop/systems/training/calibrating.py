"""Fits `infill`'s confidence on dialogues with the oracle, over sentences that it was not trained on."""

import logging
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch.nn import functional

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import converse
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import EXACT, Numerics, Request
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.oracle import Oracle
from mtloop.systems.infill.confidence import Confidence
from mtloop.systems.infill.exploring import Exploring
from mtloop.systems.infill.features import describe
from mtloop.systems.kinds.infill import Found, Infill
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row

_ROUNDS = 5
_BATCH = 50  # dialogues
_FAST = Numerics(precision="int8", shortlist="shipped")
_HIDDEN = 8
_PRIOR = 25.0  # the penalty on squared weights, against the summed loss

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    features: dict[str, float]
    right: bool


class Watched(Infill):
    """Notes whether each word that it weighs is one that the editor wants in that blank."""

    def watch(self, segments: Sequence[Segment], pair: Pair) -> list[Outcome]:
        self.oracles = {str(segment.position): Oracle(segment, RAW, _ROUNDS) for segment in segments}
        self.outcomes: list[Outcome] = []
        converse(self, [(one.segment, one) for one in self.oracles.values()], "tuning", pair, False, timed=False)
        return self.outcomes

    def confidences(self, request: Request, rule: Exploring, found: Found, likeliest: Sequence[str]) -> list[float]:
        oracle = self.oracles[str(request.segment)]
        runs = groupby(range(len(oracle.wanted)), oracle.kept.__contains__)
        gaps = [[oracle.wanted[word] for word in run] for kept, run in runs if not kept]
        rights = [gap.count(word.text) > word.repeat for gap, words in zip(gaps, found, strict=True) for word in words]
        self.outcomes += map(Outcome, describe(request, rule, found, likeliest), rights)
        return super().confidences(request, rule, found, likeliest)


def calibrate(folder: Path, recipe: Recipe, rows: Sequence[Row], device: str) -> Confidence | None:
    """What is offered decides what is rejected next, so the dialogues go on under the confidence fitted so far."""
    pair = Pair.parse(recipe.pair)
    device, numerics = ("cpu", _FAST) if recipe.fast_tuning else (device, EXACT)  # only a CPU has int8
    system = Watched(pair, device, [str(folder)], confidence="raw", numerics=numerics)
    chosen = Random(recipe.seed).sample(rows, min(len(rows), recipe.tuning_segments))
    segments = [Segment(position, row[0], row[1]) for position, row in enumerate(chosen)]
    outcomes: list[Outcome] = []
    with progress_bar("Fitting the confidence", len(segments)) as advance:
        for number, start in enumerate(range(0, len(segments), _BATCH), 1):
            outcomes += system.watch(segments[start : start + _BATCH], pair)
            if outcomes and (number.bit_count() == 1 or start + _BATCH >= len(segments)):
                system.fitted = [fit(outcomes)]
            advance(len(segments[start : start + _BATCH]))
    if not outcomes:
        log.warning("The model left no blank in the tuning sentences, so it has no confidence: use confidence=raw.")
        return None
    right = sum(one.right for one in outcomes)
    log.info("Confidence fitted on %d words of %d sentences, %d of them right", len(outcomes), len(segments), right)
    return system.fitted[0]


def fit(outcomes: Sequence[Outcome], hidden: int = _HIDDEN, prior: float = _PRIOR) -> Confidence:
    """By penalized likelihood, so that its probabilities can be taken at their word."""
    names = list(outcomes[0].features)
    with torch.device("cpu"), torch.enable_grad():
        given = torch.tensor([[float(one.features[name]) for name in names] for one in outcomes])
        rights = torch.tensor([float(one.right) for one in outcomes])
        centre, spread = given.mean(dim=0), given.std(dim=0, correction=0).clamp(min=0.25)
        standard, chance = (given - centre) / spread, torch.Generator().manual_seed(0)
        weights, biases, output = values = [
            (0.1 * torch.randn(size, generator=chance)).requires_grad_()
            for size in [(len(names), hidden + 1), (hidden + 1,), (hidden,)]
        ]
        optimizer = torch.optim.LBFGS(values, max_iter=300, history_size=20, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            sums = standard @ weights + biases
            logits = sums[:, :-1].tanh() @ output + sums[:, -1]
            total = functional.binary_cross_entropy_with_logits(logits, rights, reduction="sum")
            penalty = prior * (weights.square().sum() + output.square().sum()) + 0.01 * biases.square().sum()
            (mean := (total + penalty) / len(rights)).backward()
            return mean

        optimizer.step(loss)
    unscaled = weights.detach() / spread[:, None]
    return Confidence(
        weights=dict(zip(names, _rounded(unscaled).tolist(), strict=True)),
        biases=_rounded(biases.detach() - centre @ unscaled).tolist(),
        output=_rounded(output.detach()).tolist(),
    )


def _rounded(values: torch.Tensor) -> torch.Tensor:
    return values.double().round(decimals=5)
