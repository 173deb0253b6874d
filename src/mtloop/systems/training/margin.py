"""Chooses a post-editor's margin on triplets that it was not trained on."""

import logging
from collections.abc import Sequence
from pathlib import Path

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import Request
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.scores import Scoring
from mtloop.systems.kinds.ape import Ape
from mtloop.systems.training.shards import Row

_MARGINS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20)  # nats
_MOST_TRIPLETS = 2000
_BATCH = 32

log = logging.getLogger(__name__)


def tune_margin(folder: Path, pair: str, triplets: Sequence[Row], device: str) -> float:
    system, ter = Ape(Pair.parse(pair), device, [str(folder)], margin=0), Scoring(tokenized=True).scores()["ter"]
    triplets = sorted(triplets[:_MOST_TRIPLETS], key=lambda row: len(row[2]))

    def edits(text: str, reference: str) -> float:
        return ter.statistics(" ".join(RAW.split(text)), " ".join(RAW.split(reference)))[0]

    outcomes = []
    with progress_bar("Tuning the margin", len(triplets)) as advance:
        for start in range(0, len(triplets), _BATCH):
            rows = triplets[start : start + _BATCH]
            requests = [Request(source=source, pair=Pair.parse(pair), draft=draft) for source, _, draft in rows]
            for (_, reference, draft), response in zip(rows, system.respond(requests), strict=True):
                if "gain" in response.details:
                    outcomes.append(
                        (response.details["gain"], edits(draft, reference) - edits(response.text, reference))
                    )
            advance(len(rows))
    margin, saved = best_margin(outcomes)
    log.info("Margin %g saves %d edits on %d held-out triplets", margin, saved, len(triplets))
    return margin


def best_margin(outcomes: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """From each edit's gain in log-probability and the TER edits that it saves. A tie goes to the smaller margin."""
    totals = [(float(margin), sum(saved for gain, saved in outcomes if gain > margin)) for margin in _MARGINS]
    return max(totals, key=lambda total: total[1])
