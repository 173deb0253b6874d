"""Checking a system before it is measured."""

from typing import Any

from mtloop.api.choosing import Choice
from mtloop.harness.conformance.cases import CASES, findings
from mtloop.harness.pair import Pair
from mtloop.harness.progress import progress_bar
from mtloop.harness.protocol import System, uses_of


def check_system(system: str | System, *, pair: str = "en-de", device: str = "auto") -> dict[str, Any]:
    """What `mtloop systems check --json` prints."""
    choice, languages, rows = Choice.of(system), Pair.parse(pair), []
    with choice.loaded(languages, device) as loaded, progress_bar("Checks", len(CASES)) as advance:
        for row in findings(loaded, languages):
            rows.append({"system": choice.label} | row)
            advance(1)
        settings = {"system": choice.label, "uses": uses_of(loaded), "pair": str(languages), "device": device}
    return {"run": None, "settings": settings, "rows": rows}
