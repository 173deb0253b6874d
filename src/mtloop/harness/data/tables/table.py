"""Rows below a header, and how to find that header below a title."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

ROWS_TO_HEADER = 50

Row = tuple[int, list[str]]  # its number, from 1, and its cells without outer spaces
Weigh = Callable[[Sequence[str]], int]  # how many of a row's cells are known headings


@dataclass(frozen=True)
class Table:
    header: Row | None
    rows: Iterator[Row]  # those below it, empty ones too
    head: Sequence[Row]  # the first rows that are not empty, from the very top
    notes: list[str] = field(default_factory=list)


def find_header(head: Sequence[Row], weigh: Weigh) -> Row | None:
    """The first row with two known headings. One is enough only below titles, as a text may read "English"."""
    weights = [weigh(cells) for _, cells in head]
    for row, weight in zip(head, weights, strict=True):
        if weight > 1:
            return row
    widest_above = 0
    for row, weight in zip(head, weights, strict=True):
        width = sum(map(bool, row[1]))
        if weight and (widest_above < width or widest_above == 1):
            return row
        widest_above = max(widest_above, width)
    return None
