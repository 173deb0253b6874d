"""A response as the smallest changes to the text that was sent, so that the browser need not replace its field."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from mtloop.harness.core.template import Template
from mtloop.studies.events.cells import HOLE, on_one_line
from mtloop.studies.events.events import Filling, Hole
from mtloop.studies.events.holes import holes_in, shown_at

_kept_part = re.compile(rf"[^\s{HOLE}](?:[^{HOLE}]*[^\s{HOLE}])?")


def splices_for(
    sent: str, template: Template, response: str, details: Mapping[str, Any] | None = None
) -> list[Filling]:
    """All in the offsets of `sent`. Each covers a blank, or everything if the response breaks its template."""
    response = on_one_line(response)
    theirs = template.locate(response) or []
    ours = [found.span() for found in _kept_part.finditer(sent)][: len(theirs)]
    offsets = holes_in(response, details or {})
    half_typed = {end for part, (_, end) in zip(template.kept, theirs, strict=False) if part.open}
    splices = []
    for (start, end), (new_start, new_end) in zip(_gaps(ours, len(sent)), _gaps(theirs, len(response)), strict=True):
        old, new = sent[start:end], response[new_start:new_end]
        if HOLE not in old:
            continue
        if old.startswith(" ") and new.startswith(" ") and new_start not in offsets:
            start, new_start, old, new = start + 1, new_start + 1, old[1:], new[1:]
        if old.endswith(" ") and new.endswith(" "):
            old, new = old[:-1], new[:-1]
        holes = tuple(
            Hole(at=offset - new_start, shown="▢" if offset in half_typed else shown_at(response, offset))
            for offset in offsets
            if new_start <= offset <= new_start + len(new)
        )
        splices.append(Filling(at=start, remove=len(old), text=new, holes=holes))
    return splices


def _gaps(spans: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    return [(before[1], after[0]) for before, after in pairwise([(0, 0), *spans, (length, length)])]
