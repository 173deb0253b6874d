"""What the learned metrics share: a network scores each text once, whatever the system or the run."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence

from mtloop.harness.store.score_cache import ScoreCache, Texts

_KEPT_AT_ONCE = 256  # so that Ctrl-C loses little

log = logging.getLogger(__name__)


class LearnedMetric(ABC):
    name: str
    score_signature: str  # all that its scores depend on, but for the texts
    needs_sources: bool
    needs_references: bool
    digits = 4

    _has_warned = False

    def score(self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
        asked: list[Texts] = [
            (source * self.needs_sources, hypothesis, reference * self.needs_references)
            for source, hypothesis, reference in zip(sources, hypotheses, references, strict=True)
        ]
        if not self._has_warned and (long := self.too_long(sorted({text for texts in asked for text in texts}))):
            log.warning("%s reads only the start of texts that are too long for it, such as %.60r.", self.name, long[0])
            self._has_warned = True
        cache = ScoreCache(self.score_signature)
        known = cache.find(asked)
        # Texts of like length waste least on padding.
        new = sorted(set(asked) - known.keys(), key=lambda texts: (len(texts[1]), texts))
        for start in range(0, len(new), _KEPT_AT_ONCE):
            batch = new[start : start + _KEPT_AT_ONCE]
            cache.keep(scores := dict(zip(batch, self.compute(batch), strict=True)))
            known |= scores
        return [known[texts] for texts in asked]

    @abstractmethod
    def compute(self, batch: Sequence[Texts]) -> list[float]:
        """Each is a source, a hypothesis and a reference."""

    @abstractmethod
    def too_long(self, texts: Sequence[str]) -> list[str]:
        """Those that the network cuts short."""
