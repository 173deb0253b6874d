"""The text in a participant's field, and how a system's response goes into it.

The text is a list of cells: characters that keep their identity, so that what a person kept need not be guessed.
A response arrives as splices: the smallest changes to the text that was sent, so that the browser need not replace it.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import regex

from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WordRule, forms_runs
from mtloop.studies.events.events import MAX_HOLES, Filling, Hole, Shown

BLANK = "▢"  # as the editor's field shows one
HOLE = "\0"  # stands for a blank in strings, since no cell holds a control character

_controls = regex.compile(r"[\p{Cc}\u2028\u2029]")
_kept_part = re.compile(rf"[^\s{HOLE}](?:[^{HOLE}]*[^\s{HOLE}])?")


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    character: str
    shown: str = ""  # on a blank that a system left, and on the space that came with it: the two as they appeared
    rest: "Cell | None" = None  # on a blank that stands for the start of a word: the letter with which that goes on

    @property
    def is_left_blank(self) -> bool:
        return self.character == HOLE and bool(self.shown)


def on_one_line(text: str) -> str:
    return str(_controls.sub(" ", text))


def cells_of(text: str, marks_blanks: bool = False) -> list[Cell]:
    return [Cell(HOLE if marks_blanks and character == BLANK else character) for character in on_one_line(text)]


def filled_cells(filling: Filling) -> list[Cell]:
    cells = cells_of(filling.text)
    for hole in reversed(filling.holes):
        cells[hole.at : hole.at] = [Cell(character, hole.shown) for character in hole.shown.replace(BLANK, HOLE)]
    return cells


def text_of(cells: Sequence[Cell]) -> str:
    return "".join(cell.character for cell in cells)


def word_rests(cells: Sequence[Cell]) -> set[int]:
    """The offsets at which a word goes on after a blank, such as that of "rat" in "Der ▢rat"."""
    return {offset for offset, (before, cell) in enumerate(pairwise(cells), 1) if before.rest is cell}


def splices_for(
    sent: str, template: Template, response: str, details: Mapping[str, Any] | None = None, rests: Collection[int] = ()
) -> list[Filling] | None:
    """Each covers a blank, in the offsets of `sent`. None if the response would cost the person text that they kept.

    A system takes each of `rests` for a word of its own, so the space that it writes before one is left out.
    """
    response = on_one_line(response)
    # With no template, as when a prefix system is asked from the first word on, any response but none will do.
    theirs = template.locate(response) if template else []
    if theirs is None or (_kept_part.search(sent) and not response.strip()):
        return None
    ours = [found.span() for found in _kept_part.finditer(sent)][: len(theirs)]
    offsets = _holes_in(response, details or {}, template.words)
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
        elif end in rests and forms_runs(new.rstrip()[-1:]) and new_start + len(new.rstrip()) not in offsets:
            new = new.rstrip()
        holes = tuple(
            Hole(at=offset - new_start, shown="▢" if offset in half_typed else _shown_at(response, offset))
            for offset in offsets
            if new_start <= offset <= new_start + len(new)
        )
        splices.append(Filling(at=start, remove=len(old), text=new, holes=holes))
    return splices


def _gaps(spans: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    return [(before[1], after[0]) for before, after in pairwise([(0, 0), *spans, (length, length)])]


def _holes_in(response: str, details: Mapping[str, Any], words: WordRule) -> list[int]:
    """Where the system says that it has left words out, in order.

    An outside system may send anything, so only the start of the text and the ends of words count.
    """
    holes = details.get("holes")
    if not isinstance(holes, list) or len(holes) > MAX_HOLES:
        return []
    places = {0, *(end for _, end in words.spans(response))}
    return sorted(places.intersection(hole for hole in holes if type(hole) is int))


def _shown_at(response: str, offset: int) -> Shown:
    """The blank as the field shows it, with the space that a word typed over it will need."""
    before, after = response[:offset], response[offset:]
    if _needs_space(before, "x") and not forms_runs(after[:1]):
        return " ▢"
    return "▢ " if _needs_space("x", after) else "▢"


def _needs_space(left: str, right: str) -> bool:
    return join(left, right) != left + right
