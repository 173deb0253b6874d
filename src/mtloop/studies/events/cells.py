"""Text as characters that keep their identity, so that what a person kept is known and need not be guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from mtloop.studies.events.events import Filling

BLANK = "▢"  # as the editor's field shows one
HOLE = "\0"  # stands for a blank in strings, since no cell holds a control character

_controls = regex.compile(r"[\p{Cc}\u2028\u2029]")


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    character: str
    shown: str = ""  # on a blank that a system left, and on the space that came with it: the two as they appeared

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
