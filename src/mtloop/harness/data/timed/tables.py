"""A table with a row for each person and segment, in any format. CRITT's segment tables are such tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from math import inf

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.columns import (
    LANGUAGE_ROLES,
    Heading,
    Layout,
    called,
    candidates,
    chosen_columns,
    parse_heading,
)
from mtloop.harness.data.dataset import Account, DataFile, listed
from mtloop.harness.data.formats.registry import FORMATS, read_table
from mtloop.harness.data.table import Row, Table, TableFile
from mtloop.harness.data.timed.numbers import UNITS, NumberColumn, NumberError
from mtloop.harness.data.timed.timing import NotTimedError, Timing
from mtloop.harness.data.times import SUMMARY

ROLES = (
    *("person", "segment", "document", "condition", "source", "draft", "final", "reference"),
    *("seconds", "milliseconds", "words", "keystrokes"),
)
MAX_ROWS = 1_000_000

_OBJECTS_TO_TRY = 1000
_NAMES = ("person", "condition", "document", "segment")
_TIMES = ("seconds", "milliseconds")
_TEXT = r"( ?(text|translation|sentence|version|output))?"
_NAME = r"( ?(id|name|code|number|no))?"
_TIME = r"((ev|edit|editing|post ?edit|post ?editing|pe|total|elapsed) ?)?(time|duration)( spent| taken)?( in)?"
# For each role, headings in lower case. A later pattern counts only if no column has an earlier one.
_HEADINGS = {
    "person": ["person" + _NAME, f"(participant|translator|(post ?)?editor|linguist|subject|annotator|user){_NAME}"],
    "segment": ["segment" + _NAME, f"(seg|sent|sentence|unit) ?(id|number|no)|seg|unit|item{_NAME}"],
    "condition": ["condition" + _NAME, f"(mt ?)?(engine|system){_NAME}", "task ?type|task"],
    "final": ["final" + _TEXT, f"(pe|post ?edit(ed)?){_TEXT}", f"(target|tgt|translation){_TEXT}"],
    "seconds": ["seconds", f"({_TIME} ?)?(s|secs?|seconds|hh? mm ss)"],
    "milliseconds": ["milliseconds", f"({_TIME} ?)?(ms|msecs?|millis|milliseconds)"],
    "words": ["words", "(source|src) ?(words|word ?count)", "word ?count"],
    "keystrokes": ["keystrokes", "keys|key ?strokes|key ?presses"],
    "file": ["file ?(name)?"],  # in a joined table
}
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _HEADINGS.items()}
# The unit that a heading ends in.
_UNIT_WORDS = {
    "seconds": {"s", "sec", "secs", "seconds"},
    "milliseconds": {"ms", "msec", "msecs", "millis", "milliseconds"},
    "minutes": {"min", "mins", "minutes"},
    "hours": {"h", "hrs", "hours"},
}
_REFERENCE = re.compile(r"ref", re.IGNORECASE)
# The columns of the CRITT TPR-DB. Its target text is cut into tokens, and its source is in another table.
_CRITT = {"person": "part", "segment": "stseg", "document": "text", "condition": "task", "milliseconds": "dur"}
_CRITT_FURTHER = {"words": "toks", "source language": "sl", "target language": "tl"}


@dataclass(frozen=True)
class Cells:
    """A row's cells, by role."""

    place: str
    of: dict[str, str]


def read(file: DataFile, form: str) -> list[Timing]:
    rows = list(read_cells(file, form, ROLES))
    rows = [row for row in rows if not _sums_up(row, row is rows[-1], file)]
    columns = {role: NumberColumn([row.of.get(role, "") for row in rows], unit) for role, unit in UNITS.items()}

    def number(row: Cells, role: str) -> float | None:
        try:
            return columns[role].value(row.of.get(role, ""))
        except NumberError as error:
            raise InputError(f"The {role} at {row.place} of {file.path} are {row.of[role]!r:.40}, {error}.") from None

    def count(row: Cells, role: str) -> float | None:
        if (value := number(row, role)) is not None and not 0 <= value < inf:
            raise InputError(f"The {role} at {row.place} of {file.path} are {row.of[role]!r:.40}: give 0 or more.")
        return value

    timings = [
        Timing(
            place=row.place,
            ms=number(row, "seconds" if "seconds" in row.of else "milliseconds"),
            person=row.of.get("person"),
            condition=row.of.get("condition"),
            document=row.of.get("document") or None,
            segment=row.of.get("segment") or None,
            source=row.of.get("source") or None,
            draft=row.of.get("draft"),
            final=row.of.get("final") or None,
            reference=row.of.get("reference") or None,
            words=count(row, "words"),
            keystrokes=count(row, "keystrokes"),
        )
        for row in rows
    ]
    if commas := sum(columns[role].decimal_commas for role in _TIMES):
        file.account.notes.append(f"Times with a decimal comma: {commas:,}.")
    return timings


def read_cells(file: DataFile, form: str, roles: Sequence[str]) -> Iterator[Cells]:
    """Of the rows in the pair's languages. If `roles` has times, so must the table."""
    file.account.format = FORMATS[form].title
    if "sheet" in file.columns and "sheet" not in FORMATS[form].roles:
        raise InputError(f"{file.path} is {FORMATS[form].title}, which has no sheets: drop --column sheet.")
    weigh, sheet = partial(_known_headings, file=file), file.columns.get("sheet")
    asked = TableFile(file.path, file.encoding, weigh, sheet=sheet, measurements=True, doubt=file.doubt)
    with read_table(asked, form) as table:
        file.account.notes += table.notes
        for number, (place, cells, layout) in enumerate(_laid_out(table, file, roles), 1):
            if number > MAX_ROWS:
                raise InputError(f"{file.path} has over {MAX_ROWS:,} rows: import a part of it.")
            if file.admits(layout.languages_of(cells, file, place), place):
                yield Cells(place, {role: cells[column] for role, column in layout.places.items() if role in roles})


def _laid_out(table: Table, file: DataFile, roles: Sequence[str]) -> Iterator[tuple[str, list[str], Layout]]:
    if table.keyed:
        yield from _keyed(table, file, roles)
        return
    header = table.header or _blank_header(table, file)
    names, layout = header.cells, _lay_out(header.cells, file, table.place(header), roles)
    needed = 1 + max(layout.places.values(), default=0)
    for row in table.rows:
        if not any(row.cells):
            continue
        if row.cells == names:
            file.account.skip("repeating the header", table.place(row))
        elif not table.in_sheet and (len(row.cells) < needed or any(row.cells[len(names) :])):
            raise InputError(
                f"Line {row.number} of {file.path} has {len(row.cells)} cells and line {header.number} has "
                f"{len(names)}: give each row as many, and put quotes around cells with separators or decimal commas."
            )
        else:
            yield table.place(row), row.cells + [""] * (len(names) - len(row.cells)), layout


def _keyed(table: Table, file: DataFile, roles: Sequence[str]) -> Iterator[tuple[str, list[str], Layout]]:
    """An object may leave out a key that it has no value for, so the columns are those of all objects."""
    objects = ((table.place(row), dict(zip(row.keys, row.cells, strict=True))) for row in table.rows)
    rows: list[tuple[str, dict[str, str]]] = []
    # The first objects are tried alone, so that a large file without times is refused at once.
    for more, told in ((_OBJECTS_TO_TRY, replace(file, account=Account(""))), (MAX_ROWS, file)):
        rows += islice(objects, more)
        keys = list(dict.fromkeys(key for _, cells in rows for key in cells))
        layout = _lay_out([key.strip() for key in keys], told, rows[0][0] if rows else "line 1", roles)
    for place, cells in rows:
        yield place, [cells.get(key, "") for key in keys], layout


def _blank_header(table: Table, file: DataFile) -> Row:
    """A table without a header is read if --column numbers its columns."""
    chosen = [name for role, name in file.columns.items() if role != "sheet"]
    if not table.top or not chosen or not all(map(str.isdecimal, chosen)):
        raise NotTimedError(
            f"{file.path} has no header with names such as person, condition and seconds: give Phrase MXLIFF, "
            "PET's .per or a table of times, whose columns --column ROLE=NAME can name or number."
        )
    return Row(table.top[0].number, [""] * max(len(row.cells) for row in table.top))


def _known_headings(cells: Sequence[str], file: DataFile) -> int:
    named = {name.casefold() for name in file.columns.values() if not name.isdecimal()} | set(_CRITT.values())
    known = sum(
        cell.casefold() in named or bool(_role_of(cell) or parse_heading(cell, file.wanted).role)
        for cell in cells
        if cell
    )
    # A row of data may hold one such word, as "mt" or "reference".
    return known if known > 1 else 0


@cache
def _role_of(heading: str) -> tuple[str, int] | None:
    """With the number of the pattern that it matches."""
    words = " ".join(_words_of(heading))
    matching = ((role, rank) for role, patterns in _PATTERNS.items() for rank, _ in enumerate(patterns))
    return next(((role, rank) for role, rank in matching if _PATTERNS[role][rank].fullmatch(words)), None)


def _words_of(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", heading[:100].lower())


def _lay_out(names: Sequence[str], file: DataFile, place: str, roles: Sequence[str]) -> Layout:
    places, headings = chosen_columns(names, file, place), [parse_heading(name, file.wanted) for name in names]
    lowered = [name.lower() for name in names]
    if is_critt := set(_CRITT.values()) <= set(lowered):
        file.account.format = "a CRITT segment table"
    settled = _TIMES if places.keys() & _TIMES else ()
    for role in [role for role in (*roles, *LANGUAGE_ROLES) if role not in (*places, *settled)]:
        free = [column for column in range(len(names)) if column not in places.values()]
        if is_critt:
            found = [column for column in free if lowered[column] == (_CRITT | _CRITT_FURTHER).get(role)]
        else:
            found = _candidates(role, {column: headings[column] for column in free}, names, file)
        if len(found) > 1 and role not in LANGUAGE_ROLES:
            raise InputError(
                f"The columns {listed(called(one, names) for one in found)} at {place} of {file.path} "
                f"could each be the {role}: choose one with --column {role}=NAME, or by its number."
            )
        if found:
            places[role] = found[0]
    if "seconds" in roles:
        _check(places, names, file, place)
    file.account.notes.append(f"Columns: {', '.join(f'{role} {called(at, names)}' for role, at in places.items())}.")
    if unused := [at for at, name in enumerate(names) if name and at not in places.values()]:
        file.account.notes.append(f"Columns not used: {listed(called(one, names) for one in unused)}.")
    source, target = (headings[places[role]].language if role in places else None for role in ("source", "final"))
    return Layout(places, [], (source, target))


def _candidates(role: str, free: dict[int, Heading], names: Sequence[str], file: DataFile) -> list[int]:
    """Texts are headed as in a test set, except that a translation is the person's unless it is called a reference."""
    ranks = {column: known[1] for column in free if (known := _role_of(names[column])) and known[0] == role}
    if ranks:
        return [column for column, rank in ranks.items() if rank == min(ranks.values())]
    others = {column: heading for column, heading in free.items() if not _role_of(names[column])}
    if role in ("final", "reference"):
        references = {column for column in others if _REFERENCE.search(names[column])}
        fitting = {column: one for column, one in others.items() if (column in references) == (role == "reference")}
        found = candidates("reference", fitting, file)
        return found[:1] if role == "reference" else found
    return candidates(role, others, file)


def _check(places: dict[str, int], names: Sequence[str], file: DataFile, place: str) -> None:
    there = f"at {place} of {file.path}"
    if not places.keys() & _TIMES:
        raise NotTimedError(
            f"None of the columns {there} is known as a time with its unit "
            f"({listed(filter(None, names)) or 'there are none'}): name it with --column seconds=NAME or "
            "--column milliseconds=NAME."
        )
    if places.keys() >= set(_TIMES):
        raise InputError(
            f"There are both seconds and milliseconds {there}: choose one, as with --column "
            f"seconds={places['seconds'] + 1} alone."
        )
    [role] = places.keys() & _TIMES
    heading = names[places[role]]
    unit = next((unit for unit, words in _UNIT_WORDS.items() if words & set(_words_of(heading)[-1:])), role)
    if unit != role and not file.columns.get(role, "").isdecimal():
        remedy = f"give it as --column {unit}=NAME" if unit in _TIMES else "convert it to seconds"
        raise InputError(
            f"The column {heading!r:.40} {there} is headed as {unit}, not {role}: {remedy}, "
            "or give the column's number if the heading is wrong."
        )
    if not places.keys() & {"source", "words"}:
        raise InputError(
            f"None of the columns {there} is known as the source or its number of words "
            f"({listed(filter(None, names))}): name it with --column source=NAME or --column words=NAME."
        )


def _sums_up(row: Cells, is_last: bool, file: DataFile) -> bool:
    """A segment's source may read "Total" too, but then its row has other texts or names, or more rows follow."""
    labels = {role: cell for role, cell in row.of.items() if role not in UNITS}
    filled = list(filter(None, labels.values()))
    if source := labels.get("source"):
        is_summary = len(filled) == 1 and (is_last or len(labels) > 1) and bool(SUMMARY.fullmatch(source))
    else:
        is_summary = bool(labels and not filled) or any(SUMMARY.fullmatch(labels.get(role, "")) for role in _NAMES)
    if is_summary:
        file.account.skip("with a total or a note in place of a segment", row.place)
    return is_summary
