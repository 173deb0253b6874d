"""Where a system says that it has left words out, and how the field shows each place."""

from collections.abc import Mapping
from typing import Any

from mtloop.harness.core.spacing import join
from mtloop.harness.core.words import RAW, forms_runs
from mtloop.studies.events.events import MAX_HOLES, Shown


def holes_in(response: str, details: Mapping[str, Any]) -> list[int]:
    """In order. An outside system may send anything, so only the start of the text and the ends of words count."""
    holes = details.get("holes")
    if not isinstance(holes, list) or len(holes) > MAX_HOLES:
        return []
    places = {0, *(end for _, end in RAW.spans(response))}
    return sorted(places.intersection(hole for hole in holes if type(hole) is int))


def shown_at(response: str, offset: int) -> Shown:
    """With the space that a word typed over the blank will need."""
    before, after = response[:offset], response[offset:]
    if _needs_space(before, "x") and not forms_runs(after[:1]):
        return " ▢"
    return "▢ " if _needs_space("x", after) else "▢"


def _needs_space(left: str, right: str) -> bool:
    return join(left, right) != left + right
