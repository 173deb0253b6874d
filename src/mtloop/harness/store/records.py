"""Runs and their arms, as they are stored."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from mtloop.harness.protocol import Uses


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int
    experiment: str
    started: datetime  # UTC
    finished: datetime | None
    segments: int
    settings: dict[str, Any]
    provenance: dict[str, Any]
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Arm:
    """One system under one condition. Only arms of one group are tested against each other."""

    id: int = 0  # until it is stored
    system: str
    uses: Uses
    group: str = ""
    constraints: int | None = None
    provenance: dict[str, Any] = field(default_factory=dict)

    def is_same_system(self, other: "Arm", any_device: bool = False) -> bool:
        aside = {"device": None} if any_device else {}
        ours, theirs = (json.dumps(arm.provenance | aside, sort_keys=True, default=repr) for arm in (self, other))
        return (self.uses, ours) == (other.uses, theirs)
