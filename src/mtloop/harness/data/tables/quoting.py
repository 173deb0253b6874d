"""In a TSV file a quote is text, unless a spreadsheet or a CSV library put it there."""

import csv
from collections.abc import Iterator

_Cell = tuple[str, bool]  # its text, and whether it was enclosed in quotes


def has_quoted_cells(lines: Iterator[str], has_header: bool) -> bool:
    """True if every quote in the file is where such a writer puts one, and some cell needed it."""
    needed, any_enclosed, width = False, False, 0
    marks = {",", ";"}  # Excel also encloses every cell that holds its list separator, which is one of these
    try:
        for raw, cells in _rows(lines):
            if not width and has_header and any(enclosed for _, enclosed in cells):
                return True
            if not any(map(str.strip, raw)):
                continue
            width = width or raw[0].count("\t") + 1
            joins = len(raw) > 1 or len(cells) < width
            if joins and all(line.count("\t") == width - 1 for line in raw if line.strip()):
                return False  # two lone quotes would join cells or rows that are whole as they stand
            for text, enclosed in cells:
                if '"' in text and not enclosed:
                    return False
                needed |= enclosed and any(mark in text for mark in '"\t\n')
                any_enclosed |= enclosed
                marks = marks and {mark for mark in marks if (mark in text) == enclosed}
    except csv.Error:
        return False
    return needed or (any_enclosed and bool(marks))


def _rows(lines: Iterator[str]) -> Iterator[tuple[list[str], list[_Cell]]]:
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    for texts in csv.reader(remembered(), delimiter="\t", strict=True):
        written, at, cells = "".join(raw), 0, []
        for text in texts:
            enclosed = written.startswith('"', at)
            cells.append((text, enclosed))
            at += len(text) + 1 + (text.count('"') + 2 if enclosed else 0)
        yield raw, cells
        raw.clear()
