"""The settings of a run. They travel as one frozen object, and are stored with the run."""

import re
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Numerics, Precision
from mtloop.harness.core.tags import Tags
from mtloop.harness.data.config import Checked
from mtloop.harness.measures.costs import DEFAULT_COST
from mtloop.harness.reports.comparison import ReportSettings, TerName, WithEffort

MAX_CONTEXT = 1000  # segments

_NAMING_FILES = ("named", "source", "reference", "draft", "data", "columns", "encoding", "limit", "glossary", "memory")
_PLACING_WORK = ("device", "workers", "ray")


class Computing(Checked):
    precision: Precision = "fp32"
    shortlist: str | None = None

    @property
    def numerics(self) -> Numerics:
        return Numerics(self.precision, self.shortlist)


class Reading(Checked):
    """How text is read and scored."""

    pair: str = "en-de"
    tokenized: bool = False
    tags: Tags = "drop"
    encoding: str = "utf-8"
    limit: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**63)
    ter: TerName = "sacrebleu"
    ignore_case: bool = False  # in TER

    @field_validator("pair", mode="before")
    @classmethod
    def _canonical_pair(cls, pair: object) -> str:
        return str(Pair.parse(str(pair)))

    @field_validator("tags")
    @classmethod
    def _of_raw_text(cls, tags: Tags, others: ValidationInfo) -> Tags:
        if tags == "keep" and others.data.get("tokenized"):
            raise ValueError("it must be drop for tokenized text")
        return tags

    @property
    def keeps_tags(self) -> bool:
        return self.tags == "keep"

    @property
    def languages(self) -> Pair:
        return Pair.parse(self.pair)


class Settings(Computing, Reading, WithEffort):
    experiment: str
    systems: tuple[str, ...] = Field(min_length=1)
    named: tuple[str | None, ...] = ()  # each system as it was named, options and all; None for an object
    source: str
    reference: str
    draft: str | None = None
    data: str | None = None  # if given, it stands for the three above
    columns: dict[str, str] = Field(default_factory=dict)
    glossary: str | None = None
    memory: str | None = None
    context: int = Field(default=0, ge=0, le=MAX_CONTEXT)
    learn: bool = False
    batch: int = Field(1, ge=1, le=4096)
    device: str = "auto"
    workers: int | None = Field(default=None, ge=1, le=1024)
    ray: str | None = None
    ter: TerName | None = "sacrebleu"  # type: ignore[assignment]  # None leaves it out of a ranking
    cost: str = DEFAULT_COST
    baseline: str | None = None
    editor: str = "oracle"
    editor_provenance: dict[str, Any] = Field(default_factory=dict)
    rounds: int | Literal["all"] = 5
    keep: Literal["typed", "unchanged"] = "typed"

    @field_validator("rounds", mode="before")
    @classmethod
    def _count_or_all(cls, rounds: object) -> object:
        if rounds != "all" and not str(rounds).isdecimal():
            raise ValueError("it must be 0 or more, or all")
        return rounds

    @field_validator("ray")
    @classmethod
    def _head_node(cls, address: str | None) -> str | None:
        if address is not None and not re.fullmatch(r"auto|([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address):
            raise ValueError("it must be the head node's HOST:PORT, or auto")
        return address

    @property
    def has_workers(self) -> bool:
        return self.ray is not None or (self.workers or 1) > 1

    @property
    def is_timed(self) -> bool:
        """A time is kept only if its request had the machine to itself."""
        return self.batch == 1 and not self.has_workers

    def deciding(self) -> Json:
        """Those that decide the dialogues. The others name files, place the work, or change how it is reported."""
        return self.model_dump(exclude={*_NAMING_FILES, *_PLACING_WORK, *ReportSettings.model_fields})

    def reporting(self) -> Json:
        return self.model_dump(include=set(ReportSettings.model_fields))
