"""Logged post-editing times."""

from math import inf, nan
from pathlib import Path

from mtloop.harness.errors import InputError
from mtloop.harness.lines import read_lines


def read_times(path: Path, encoding: str) -> list[float]:
    """Seconds: one number a line, or a tab-separated table with a column `seconds`."""
    rows = [[cell.strip() for cell in line.split("\t")] for line in read_lines(path, encoding)]
    header = [cell.lower() for cell in rows[0]] if rows else []
    if "seconds" not in header:
        return [_seconds(row, 0, 1, number, path) for number, row in enumerate(rows, 1)]
    return [_seconds(row, header.index("seconds"), len(header), number, path) for number, row in enumerate(rows[1:], 2)]


def _seconds(row: list[str], column: int, width: int, number: int, path: Path) -> float:
    try:
        seconds = float(row[column]) if len(row) == width else nan
    except ValueError:
        seconds = nan
    if not 0 <= seconds < inf:
        raise InputError(
            f"Line {number} of {path} has no time: give seconds, one number a line, "
            "or a full tab-separated table with a column named seconds."
        )
    return seconds
