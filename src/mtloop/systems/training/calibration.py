"""What is fitted after training, on text that was held out: `ape`'s domain and limits."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import Request
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.scores import Scoring
from mtloop.systems.builtin.ape import Ape, changed_words
from mtloop.systems.model.model import Domain
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row

_MARGINS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20)  # nats
_MAX_CHANGES = (1, 2, 3, 4, 6, 8, 12, 16)  # words
_MOST_DOMAIN_SOURCES = 100_000
_MOST_TRIPLETS = 2000
_TRIPLETS_AT_ONCE = 32

log = logging.getLogger(__name__)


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
