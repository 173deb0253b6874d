"""The settings that trade exactness for speed. They belong to a run, so that no system has them alone."""

from dataclasses import dataclass
from typing import Literal

Precision = Literal["fp32", "bf16", "int8"]
SHIPPED_SHORTLIST = "shipped"


@dataclass(frozen=True)
class Numerics:
    precision: Precision = "fp32"
    shortlist: str | None = None  # SHIPPED_SHORTLIST, or a file of text in the target language


EXACT = Numerics()
