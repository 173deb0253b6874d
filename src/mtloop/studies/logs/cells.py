"""Text as characters that keep their identity, so that what a person kept is known and need not be guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

BLANK = "▢"  # as the editor's field shows one
HOLE = "\0"  # stands for a blank in strings, since no cell holds a control character

_controls = regex.compile(r"[\p{Cc}\u2028\u2029]")


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    character: str


def on_one_line(text: str) -> str:
    return str(_controls.sub(" ", text))


def cells_of(text: str, marks_blanks: bool = False) -> list[Cell]:
    return [Cell(HOLE if marks_blanks and character == BLANK else character) for character in on_one_line(text)]


def text_of(cells: Sequence[Cell]) -> str:
    return "".join(cell.character for cell in cells)
