"""Which column holds what."""

from collections.abc import Sequence

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Languages, listed
from mtloop.harness.data.tables.headings import Heading, understand
from mtloop.harness.data.tables.layout import LANGUAGES, TEXTS, Layout

_ROLES = (*TEXTS, "document", *LANGUAGES)


def known_headings(cells: Sequence[str], file: DataFile) -> int:
    named = {name.casefold() for name in file.columns.values() if not name.isdecimal()}
    headings = ((cell, understand(cell, file.wanted)) for cell in cells if cell)
    known = sum(cell.casefold() in named or one.role in TEXTS or bool(one.language) for cell, one in headings)
    # Numbers suggest that there is no header, so a row further down must not be taken for one.
    return min(known, 1) if file.columns.get("source", "").isdecimal() else known


def lay_out(names: Sequence[str], file: DataFile, place: str) -> Layout | None:
    """None if the headings are those of other languages, which the file then declares."""
    headings = [understand(name, file.wanted) for name in names]
    places = _chosen(names, file, place)
    free = {column: heading for column, heading in enumerate(headings) if column not in places.values()}
    others: list[int] = []
    for role in _ROLES:
        found = sorted(_candidates(role, free, file), key=lambda column: headings[column].rank)
        if role == "reference" and (role in places or _in_order([headings[one].rank for one in found])):
            first = [] if role in places else found[:1]
            found, others = first, [one for one in found if headings[one].rank and one not in first]
        if len(found) > 1 and role not in places and role not in LANGUAGES:
            raise InputError(
                f"The columns {listed(_called(one, names) for one in found)} at {place} of {file.path} "
                f"could each be the {role}: choose one with --column {role}=NAME, or by its number."
            )
        if found:
            places.setdefault(role, found[0])
    source, target = _languages(places, headings)
    if not file.fits((source, target)):
        for languages in _pairs_from_the_left(headings, file) or [(source, target)]:
            file.declare(languages)
        return None
    if "source" not in places:
        raise InputError(
            f"None of the columns at {place} of {file.path} is known as the source "
            f"({listed(filter(None, names)) or 'there are none'}): name it with --column source=NAME."
        )
    _tell(places, others, names, file)
    return Layout(places, others, (source, target))


def _chosen(names: Sequence[str], file: DataFile, place: str) -> dict[str, int]:
    roles: dict[int, str] = {}
    for role in (role for role in file.columns if role != "sheet"):
        if (other := roles.setdefault(_named(role, names, file, place), role)) != role:
            raise InputError(f"--column makes one column of {file.path} both the {other} and the {role}: change one.")
    return {role: column for column, role in roles.items()}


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


def _in_order(ranks: Sequence[str]) -> bool:
    """`reference` comes before `ref2`, but `target` beside `ref1` might be a system's output."""
    return len({"" if rank in ("01", "0a") else rank for rank in ranks}) == len(ranks)


def _languages(places: dict[str, int], headings: Sequence[Heading]) -> Languages:
    """A side that has no column takes the language of a column that was left over."""
    spare = [one.language for at, one in enumerate(headings) if one.language and at not in places.values()]
    found = {role: headings[places[role]].language for role in TEXTS if role in places}
    for role in ("source", "reference"):
        if role not in found and spare:
            found[role] = spare.pop(0)
    targets = {found.get("reference"), found.get("draft")} - {None}
    return found.get("source"), found.get("draft") if len(targets) > 1 else next(iter(targets), None)


def _pairs_from_the_left(headings: Sequence[Heading], file: DataFile) -> list[Languages]:
    """Where only languages name the columns, the first is the likeliest source."""
    if "source" in file.columns or any(
        one.role in TEXTS and (one.role == "source" or one.language) for one in headings
    ):
        return []
    languages = list(dict.fromkeys(one.language for one in headings if one.language))
    return [(languages[0], target) for target in languages[1:]]


def _tell(places: dict[str, int], others: list[int], names: Sequence[str], file: DataFile) -> None:
    for role in _ROLES:
        if role in places:
            file.note(f"The {role} is column {_called(places[role], names)}.")
    if others:
        file.note(f"Further references: {listed(_called(one, names) for one in others)}.")
    if unused := [at for at, name in enumerate(names) if name and at not in (*places.values(), *others)]:
        file.note(f"Columns not used: {listed(_called(one, names) for one in unused)}.")


def _called(column: int, names: Sequence[str]) -> str:
    return f"{column + 1} ({names[column]:.40})" if names[column] else str(column + 1)
