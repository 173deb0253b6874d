"""Numbers in a column, as spreadsheets of any country write them. The column decides what 1,250 means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from mtloop.harness.data.table import number_in

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "--", "---"}
_CLOCK = re.compile(r"(-?)(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_SHORT_CLOCK = re.compile(r"\d+:[0-5]\d([.,]\d+)?")
_SPACED = re.compile(r"[+-]?\d{1,3}([ '’\xa0\u202f]\d{3})+([.,]\d+)?")
_SPACES = re.compile(r"[ '’\xa0\u202f]")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_OTHER = {",": ".", ".": ","}


class NumberError(ValueError):
    """Its message says what is wrong with the cell, and the remedy."""


@dataclass(frozen=True)
class Unit:
    example: str
    scale: int = 1  # to milliseconds, if it is a time
    is_time: bool = False
    is_small: bool = True  # so that 1.250 is likelier a thousand and more than one and a quarter


UNITS = {
    "seconds": Unit("12.5", 1000, is_time=True, is_small=False),
    "milliseconds": Unit("12500", is_time=True),
    "words": Unit("12"),
    "keystrokes": Unit("80"),
}


class NumberColumn:
    def __init__(self, cells: Sequence[str], unit: Unit) -> None:
        self._unit = unit
        self.decimal_commas = 0  # among the cells read so far
        self._is_decimal = _meanings(cells, unit)

    def value(self, cell: str) -> float | None:
        """A time is in milliseconds. None for a cell that stands for no value."""
        if cell.lower() in _MISSING:
            return None
        cell = cell.replace("−", "-")
        if self._unit.is_time and (clock := _CLOCK.fullmatch(cell)):
            seconds = int(clock[2]) * 3600 + int(clock[3]) * 60 + float(clock[4].replace(",", "."))
            return round(seconds * (-1000 if clock[1] else 1000), 6)
        if self._unit.is_time and _SHORT_CLOCK.fullmatch(cell):
            raise NumberError("which may be minutes and seconds, or hours and minutes: write it as h:mm:ss")
        plain = self._ungrouped(cell)
        if isnan(number := number_in(plain.replace(",", "."))):
            raise NumberError(f"which is no number: write one such as {self._unit.example}, or leave the cell empty")
        self.decimal_commas += "," in plain
        return round(number * self._unit.scale, 6)

    def _ungrouped(self, cell: str) -> str:
        if either := _EITHER.fullmatch(cell):
            if (is_decimal := self._is_decimal[either[1]]) is None:
                raise NumberError(
                    f"where {either[1]!r} may mark decimals or thousands: write the column without thousands marks, "
                    "and with one decimal mark"
                )
            return cell if is_decimal else cell.replace(either[1], "")
        if grouped := _GROUPED.fullmatch(cell):
            return cell.replace(grouped[1], "")
        return _SPACES.sub("", cell) if _SPACED.fullmatch(cell) else cell


def _meanings(cells: Sequence[str], unit: Unit) -> dict[str, bool | None]:
    """For the comma and the point: whether it marks decimals in a cell such as 1,250. None if nothing tells."""
    decimal, grouping, either = set(), set(), {",": 0, ".": 0}
    for cell in cells:
        if found := _EITHER.fullmatch(cell):
            either[found[1]] += 1
        elif found := _GROUPED.fullmatch(cell):
            grouping.add(found[1])
            decimal.add((found[3] or "")[:1])
        elif ":" not in cell:
            decimal.update(mark for mark in _OTHER if mark in cell)

    def meaning(mark: str) -> bool | None:
        if mark in decimal or mark in grouping:
            return None if mark in decimal & grouping else mark in decimal
        if unit.is_small:
            return False
        if _OTHER[mark] in decimal or either[_OTHER[mark]]:
            return None
        # Few segments take over 1,000 seconds, so a comma in most cells marks no thousands.
        return True if mark == "." or 2 * either[mark] > sum(map(bool, cells)) else None

    return {mark: meaning(mark) for mark in _OTHER}
