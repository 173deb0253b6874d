"""Which column holds what."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtloop.harness.data.dataset import Record
from mtloop.harness.data.file import DataFile, Languages, listed
from mtloop.harness.data.languages import language_of
from mtloop.harness.data.tables.headings import Heading, understand
from mtloop.harness.errors import InputError

TEXTS = ("source", "reference", "draft")
_OTHERS = ("document", "pair", "source language", "target language")


@dataclass(frozen=True)
class Layout:
    places: dict[str, int]  # each role's column, from 0
    other_references: list[int]
    languages: Languages  # as the headings give them

    def record(self, cells: Sequence[str | None]) -> Record:
        source, reference, draft = (self._cell(role, cells) for role in TEXTS)
        others = tuple(text for column in self.other_references if (text := cells[column]))
        return Record(source or "", reference, draft, self._cell("document", cells) or None, others)

    def languages_of(self, cells: Sequence[str | None]) -> Languages:
        if not self.places.keys() & _OTHERS[1:]:
            return self.languages
        pair = (self._cell("pair", cells) or "").split("-")
        source, target = pair if len(pair) == 2 else pair[::2] if len(pair) == 4 else ("", "")
        return (
            language_of(self._cell("source language", cells) or source) or self.languages[0],
            language_of(self._cell("target language", cells) or target) or self.languages[1],
        )

    def _cell(self, role: str, cells: Sequence[str | None]) -> str | None:
        return cells[self.places[role]] if role in self.places else None


def known_headings(cells: Sequence[str], file: DataFile) -> int:
    named = {name.casefold() for name in file.columns.values() if not name.isdecimal()}
    headings = ((cell, understand(cell, file.wanted)) for cell in cells if cell)
    return sum(cell.casefold() in named or one.role in TEXTS or bool(one.language) for cell, one in headings)


def lay_out(names: Sequence[str], file: DataFile, place: str) -> Layout | None:
    """None if the headings are those of other languages, which the file then declares."""
    headings = [understand(name, file.wanted) for name in names]
    places = {role: _named(role, names, file, place) for role in file.columns if role != "sheet"}
    free = {column: heading for column, heading in enumerate(headings) if column not in places.values()}
    others: list[int] = []
    for role in (*TEXTS, *_OTHERS):
        found = sorted(_candidates(role, free, file), key=lambda column: headings[column].rank)
        if role == "reference" and (role in places or len({headings[one].rank for one in found}) == len(found)):
            first = [] if role in places else found[:1]
            found, others = first, [one for one in found if headings[one].rank and one not in first]
        if len(found) > 1 and role not in places and role not in _OTHERS[1:]:
            raise InputError(
                f"The columns {listed(_called(one, names) for one in found)} at {place} of {file.path} "
                f"could each be the {role}: choose one with --column {role}=NAME, or by its number."
            )
        if found:
            places.setdefault(role, found[0])
    source, target = _languages(places, headings)
    if not file.fits((source, target)):
        file.declare((source, target))
        return None
    if "source" not in places:
        raise InputError(
            f"None of the columns at {place} of {file.path} is known as the source "
            f"({listed(filter(None, names)) or 'there are none'}): name it with --column source=NAME."
        )
    _tell(places, others, names, file)
    spoken = [headings[places[role]] if role in places else Heading() for role in ("source", "reference")]
    # Columns that only languages name have no direction of their own.
    return Layout(places, others, (source, target) if any(one.role for one in spoken) else (None, None))


def _named(role: str, names: Sequence[str], file: DataFile, place: str) -> int:
    name = file.columns[role]
    if name.isdecimal() and len(name) < 6 and 0 < int(name) <= len(names):
        return int(name) - 1
    found = [column for column, one in enumerate(names) if one == name]
    found = found or [column for column, one in enumerate(names) if one.casefold() == name.casefold()]
    if len(found) != 1:
        raise InputError(
            f"There is {'more than one' if found else 'no'} column {name!r:.60} at {place} of {file.path}: give "
            f"--column {role}= one of {listed(_called(one, names) for one in range(len(names)))}."
        )
    return found[0]


def _candidates(role: str, free: dict[int, Heading], file: DataFile) -> list[int]:
    language = {"source": file.wanted[0], "reference": file.wanted[1], "draft": file.wanted[1]}.get(role)
    by_role = [column for column, one in free.items() if one.role == role]
    found = [column for column in by_role if free[column].language in (None, language)]
    if role in ("source", "reference"):
        found += [column for column, one in free.items() if not one.role and one.language == language]
    return found or by_role[:1]  # one in another language is there to contradict --pair


def _languages(places: dict[str, int], headings: Sequence[Heading]) -> Languages:
    """A side that has no column takes the language of a column that was left over."""
    spare = [one.language for at, one in enumerate(headings) if one.language and at not in places.values()]
    found = {role: headings[places[role]].language for role in TEXTS if role in places}
    for role in ("source", "reference"):
        if role not in found and spare:
            found[role] = spare.pop(0)
    targets = {found.get("reference"), found.get("draft")} - {None}
    return found.get("source"), found.get("draft") if len(targets) > 1 else next(iter(targets), None)


def _tell(places: dict[str, int], others: list[int], names: Sequence[str], file: DataFile) -> None:
    for role in (*TEXTS, *_OTHERS):
        if role in places:
            file.note(f"The {role} is column {_called(places[role], names)}.")
    if others:
        file.note(f"Further references: {listed(_called(one, names) for one in others)}.")
    if unused := [at for at, name in enumerate(names) if name and at not in (*places.values(), *others)]:
        file.note(f"Columns not used: {listed(_called(one, names) for one in unused)}.")


def _called(column: int, names: Sequence[str]) -> str:
    return f"{column + 1} ({names[column]:.40})" if names[column] else str(column + 1)
