"""What is fitted after training, on text that was held out: `infill`'s confidence and `ape`'s domain and limits."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch.nn import functional

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import converse
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import EXACT, Numerics, Request
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.editor import EditorAtWork
from mtloop.harness.editors.human_like.habits import HumanLike
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.editors.random_word import RandomWord
from mtloop.harness.measures.scores import Scoring
from mtloop.systems.builtin.ape import Ape, changed_words
from mtloop.systems.builtin.infill.features import Findings, describe
from mtloop.systems.builtin.infill.rejections import kept_words
from mtloop.systems.builtin.infill.system import Infill
from mtloop.systems.model.model import Confidence, Domain
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row

_ROUNDS = 5
_DIALOGUES_AT_ONCE = 50  # dialogues
_FAST = Numerics(precision="int8", shortlist="shipped")
_HIDDEN = 8
_PRIOR = 25.0  # the penalty on squared weights, against the summed loss

_MARGINS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20)  # nats
_MAX_CHANGES = (1, 2, 3, 4, 6, 8, 12, 16)  # words
_MOST_DOMAIN_SOURCES = 100_000
_MOST_TRIPLETS = 2000
_TRIPLETS_AT_ONCE = 32

log = logging.getLogger(__name__)


def calibrate(folder: Path, recipe: Recipe, rows: Sequence[Row], device: str) -> Confidence | None:
    """Fits the confidence on dialogues with the oracle.

    What is offered decides what is rejected next, so the dialogues go on under the confidence fitted so far.
    """
    pair = Pair.parse(recipe.pair)
    device, numerics = ("cpu", _FAST) if recipe.fast_tuning else (device, EXACT)  # only a CPU has int8
    system = _ObservedInfill(pair, device, [str(folder)], confidence="raw", numerics=numerics)
    chosen = Random(recipe.seed).sample(rows, min(len(rows), recipe.tuning_segments))
    segments = [Segment(position, row[0], row[1]) for position, row in enumerate(chosen)]
    outcomes: list[Outcome] = []
    with progress_bar("Fitting the confidence", len(segments)) as advance:
        for number, start in enumerate(range(0, len(segments), _DIALOGUES_AT_ONCE), 1):
            outcomes += system.watch(segments[start : start + _DIALOGUES_AT_ONCE], pair)
            if outcomes and (number.bit_count() == 1 or start + _DIALOGUES_AT_ONCE >= len(segments)):
                system.fitted = [fit(outcomes)]
            advance(len(segments[start : start + _DIALOGUES_AT_ONCE]))
    if not outcomes:
        log.warning("The model left no blank in the tuning sentences, so it has no confidence: use confidence=raw.")
        return None
    right = sum(one.right for one in outcomes)
    log.info("Confidence fitted on %d words of %d sentences, %d of them right", len(outcomes), len(segments), right)
    return system.fitted[0]


class Outcome(NamedTuple):
    features: dict[str, float]
    right: bool


class _ObservedInfill(Infill):
    """Notes whether each word that it weighs is one that the editor wants in that blank."""

    def watch(self, segments: Sequence[Segment], pair: Pair) -> list[Outcome]:
        self.wanted = {str(segment.position): RAW.split(segment.reference) for segment in segments}
        self.outcomes: list[Outcome] = []
        editors = cycle([Oracle(), HumanLike(), Oracle(), HumanLike(), RandomWord()])
        work = [(one, EditorAtWork(one, next(editors), "tuning", RAW, "template", _ROUNDS, 0)) for one in segments]
        converse(self, work, "tuning", pair, False, timed=False)
        return self.outcomes

    @property
    def weighs_removed_words(self) -> bool:
        return True

    def confidences(self, findings: Findings) -> list[float]:
        wanted, kept = self.wanted[str(findings.request.segment)], kept_words(findings.request.template)
        pairs = [(-1, -1), *common_words(kept, wanted), (len(kept), len(wanted))]
        rights = []
        for gap, words in zip(findings.gaps, findings.candidates, strict=True):
            after = next(at for at, (our, _) in enumerate(pairs) if our >= gap.blank.place)
            missing = wanted[pairs[after - 1][1] + 1 : pairs[after][1]]
            rights += [missing.count(word.text) > word.repeat for word in words]
        self.outcomes += map(Outcome, describe(findings), rights)
        return super().confidences(findings)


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


def fit_domain(vocabulary: Vocabulary, sources: Iterable[str], held_out: Sequence[Row], share: float) -> Domain:
    """The domain of `sources`, just wide enough for this share of the held-out rows."""
    seen = Counter(token for source in islice(sources, _MOST_DOMAIN_SOURCES) for token in vocabulary.encode(source))
    domain = Domain(tuple(seen[token] for token in range(vocabulary.size)), threshold=-math.inf)
    scores = sorted((domain.score(vocabulary.encode(row[0])) for row in held_out), reverse=True)
    lowest = scores[math.ceil(share * len(scores)) - 1]
    return replace(domain, threshold=math.floor(lowest * 10_000) / 10_000)


class Correction(NamedTuple):
    gain: float  # in log-probability, over the draft
    changes: int  # words
    saved: float  # TER edits


class Limits(NamedTuple):
    margin: float
    max_changes: int | None

    def saved(self, corrections: Iterable[Correction]) -> float:
        most = self.max_changes or math.inf
        return sum(one.saved for one in corrections if one.gain > self.margin and one.changes <= most)


def tune_limits(folder: Path, recipe: Recipe, triplets: Sequence[Row], device: str) -> Limits:
    pair = Pair.parse(recipe.pair)
    system, ter = Ape(pair, device, [str(folder)], margin=0), Scoring(tokenized=True).scores()["ter"]
    triplets = sorted(triplets[:_MOST_TRIPLETS], key=lambda row: len(row[2]))

    def edits(text: str, reference: str) -> float:
        return ter.statistics(" ".join(RAW.split(text)), " ".join(RAW.split(reference)))[0]

    corrections = []
    with progress_bar("Tuning the margin", len(triplets)) as advance:
        for start in range(0, len(triplets), _TRIPLETS_AT_ONCE):
            rows = triplets[start : start + _TRIPLETS_AT_ONCE]
            requests = [Request(source=source, pair=pair, draft=draft) for source, _, draft in rows]
            for (_, reference, draft), response in zip(rows, system.respond(requests), strict=True):
                if "gain" in response.details:
                    saved = edits(draft, reference) - edits(response.text, reference)
                    corrections.append(Correction(response.details["gain"], changed_words(draft, response.text), saved))
            advance(len(rows))
    best = best_limits(corrections, recipe.tune_max_changes)
    log.info("Margin %g saves %d edits on %d held-out triplets", best.margin, best.saved(corrections), len(triplets))
    return best


def best_limits(corrections: Sequence[Correction], limit_changes: bool) -> Limits:
    """Those that save the most edits. A tie goes to the smaller margin, and then to fewer changes."""
    sizes = (*_MAX_CHANGES, None) if limit_changes else (None,)
    choices = [Limits(float(margin), size) for margin in _MARGINS for size in sizes]
    return max(choices, key=lambda limits: limits.saved(corrections))


def _rounded(values: torch.Tensor) -> torch.Tensor:
    return values.double().round(decimals=5)
