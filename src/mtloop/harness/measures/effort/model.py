"""A model of effort: so many seconds for each thing that an editor reads or does."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from mtloop.harness.data.config import ModelFile
from mtloop.harness.measures.statistics import Floats

SHIPPED = Path(__file__).with_name("shipped.json")
Basis = Literal["fitted", "literature", "assumed"]


class Rates(BaseModel):
    """Seconds for each. Those with a default are new in version 2. counts.py says what a word and a place are."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    segment: NonNegativeFloat
    source_word: NonNegativeFloat
    response_word: NonNegativeFloat = 0  # of the first response
    new_word: NonNegativeFloat = 0  # of a later response
    seen_word: NonNegativeFloat = 0  # of a later response, after its first change
    typed_word: NonNegativeFloat = 0  # thinking of it
    deleted_word: NonNegativeFloat
    typed_character: NonNegativeFloat
    place: NonNegativeFloat
    request: NonNegativeFloat  # a revision that is sent to the system


COUNTED = tuple(Rates.model_fields)
REREADING = ("new_word", "seen_word")
# Shares of a reference that an output lacks: a fair translation lacks the first, unrelated text the second or more.
_RELATED, _UNRELATED = 0.5, 0.85
_COMPLETE, _INCOMPLETE = 0.25, 0.5  # how much shorter than the reference a translation can be, and cannot. Assumed.


class Allowance(BaseModel):
    """How much of the work of reaching a reference a real person would do, who may leave other good wording alone."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    share: float = Field(default=1, gt=0, le=1)

    def at(self, distance: Floats) -> Floats:
        """Unrelated output is forgiven nothing."""
        return np.asarray(self.share + (1 - self.share) * self.unrelatedness(distance))

    @staticmethod
    def distance(lacking: float, shorter: float) -> float:
        """Both are shares of the reference. What is left out is not other wording, so it is as far off as unrelated."""
        if shorter <= _COMPLETE:
            return lacking
        return max(lacking, float(np.interp(shorter, (_COMPLETE, _INCOMPLETE), (_RELATED, _UNRELATED))))

    @staticmethod
    def unrelatedness(distance: Floats) -> Floats:
        return np.asarray(np.interp(distance, (_RELATED, _UNRELATED), (0, 1)))


class EffortModel(ModelFile):
    made_by = "mtloop effort fit"

    format: Literal["mtloop-effort"]
    version: Literal[1, 2]
    seconds_per: Rates
    fitted_on: dict[str, str | int]
    allowance: Allowance = Allowance()
    basis: dict[str, Basis] = Field(default_factory=dict)  # of each rate

    @property
    def rates(self) -> Floats:
        """In the order of `COUNTED`."""
        return np.array([getattr(self.seconds_per, name) for name in COUNTED], float)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr([self.version, self.seconds_per, self.allowance]).encode()).hexdigest()[:12]

    def with_rereading(self, factor: float) -> Self:
        """With the rates for reading later responses multiplied."""
        scaled = {name: getattr(self.seconds_per, name) * factor for name in REREADING}
        return self.model_copy(update={"seconds_per": self.seconds_per.model_copy(update=scaled)})


@cache
def shipped_model() -> EffortModel:
    return EffortModel.read(SHIPPED)
