"""A model of effort: so many seconds for each thing that an editor reads or does."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from mtloop.harness.model_files import ModelFile


class Rates(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    segment: NonNegativeFloat
    source_word: NonNegativeFloat
    deleted_word: NonNegativeFloat
    typed_character: NonNegativeFloat
    place: NonNegativeFloat  # a span that is touched
    request: NonNegativeFloat  # a revision that is sent to the system


COUNTED = tuple(Rates.model_fields)


class EffortModel(ModelFile):
    made_by = "mtloop effort fit"

    format: Literal["mtloop-effort"]
    version: Literal[1]
    seconds_per: Rates
    fitted_on: dict[str, str | int]

    @property
    def rates(self) -> list[float]:
        return [getattr(self.seconds_per, name) for name in COUNTED]
