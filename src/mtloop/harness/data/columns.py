"""The segments of a table: what its headings mean, which column holds what, and the record of each row."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import closest_tags, is_known, standard_code
from mtloop.harness.data.aids.term_cells import terms_in
from mtloop.harness.data.dataset import DataFile, Languages, Placed, Record, is_canary, listed
from mtloop.harness.data.language_tags import is_script, known_language, language_of, pair_of, tag_of, with_variety
from mtloop.harness.data.table import Row, Table

_TEXTS = ("source", "reference", "draft")
LANGUAGE_ROLES = ("pair", "source language", "target language")
_ROLES = (*_TEXTS, "document", *LANGUAGE_ROLES)

_TEXT_WORDS = r"(?: ?(?:text|sentence|segment|string|output|translation))?s?"
# In the order of trying, so that "machine translation" is no reference and "source language" no source.
_ROLE_WORDS = {
    "source language": r"^(source|src) ?lang(uage)?( code)?$",
    "target language": r"^(target|tgt|trg) ?lang(uage)?( code)?$",
    "pair": r"^(lp|lang(uage)? ?pair)$",
    "document": r"^doc(ument)?( ?(id|name))?$",
    "draft": rf"\b(draft|(raw )?n?mt|hyp(othesis)?|machine ?translation|prediction|system ?output){_TEXT_WORDS}\b",
    "source": rf"\b(source|src|original){_TEXT_WORDS}\b",
    "reference": r"\b(ref(erence)?|target|tgt|trg|pe|post ?edit(ed|ing)?|(human ?)?translation)"
    rf"{_TEXT_WORDS}(?P<letter>[a-d])?\b",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLE_WORDS.items()}
_FILLERS = {"text", "sentence", "segment"}
_SCRIPT_NAMES = {"simplified", "traditional"}
_REGION = re.compile(r"[a-z]{2}|419")
# These count only if --pair has them.
_SELDOM_LANGUAGES = {"id", "no", "mt", "is", "to", "ts", "os", "or", "as", "cat", "est", "ind", "run", "ori", "div"}


@dataclass(frozen=True)
class Heading:
    """What a heading says of its column: `Source (en-US)`, `ref2`, `German`, `MT output`."""

    role: str | None = None
    language: str | None = None  # a tag
    rank: str = ""  # orders references; empty for one that has no number or letter


@dataclass(frozen=True)
class Layout:
    """Which column holds what."""

    places: dict[str, int]  # each role's column, from 0
    other_references: list[int]
    languages: Languages  # as the headings give them

    def record(self, cells: Sequence[str | None]) -> Record:
        source, reference, draft = (self._cell(role, cells) for role in _TEXTS)
        others = tuple(text for column in self.other_references if (text := cells[column]))
        return Record(source or "", reference, draft, self._cell("document", cells) or None, others)

    def with_terms(self, record: Record, values: Sequence[object], file: DataFile, place: str) -> Record:
        if "terms" not in self.places:
            return record
        return replace(record, terms=terms_in(values[self.places["terms"]], record.source, file, place))

    def languages_of(self, cells: Sequence[str | None], file: DataFile, place: str) -> Languages:
        if not self.places.keys() & LANGUAGE_ROLES:
            return self.languages
        pair = pair_of(written := (self._cell("pair", cells) or "").strip(), file.wanted)
        if written and not pair:
            file.doubt("rows whose language pair is not written like en-de, which are read all the same", place)
        source, target = pair or (None, None)
        return (
            tag_of(self._cell("source language", cells) or source) or self.languages[0],
            tag_of(self._cell("target language", cells) or target) or self.languages[1],
        )

    def _cell(self, role: str, cells: Sequence[str | None]) -> str | None:
        return cells[self.places[role]] if role in self.places else None


def records_of(table: Table, file: DataFile) -> Placed:
    file.account.notes += table.notes
    file.account.references_remedy = "name their column with --column reference=NAME"
    return _keyed_records(table, file) if table.keyed else _records_below_header(table, file)


def known_headings(cells: Sequence[str], file: DataFile) -> int:
    named = {name.casefold() for name in file.columns.values() if not name.isdecimal()}
    headings = ((cell, parse_heading(cell, file.wanted)) for cell in cells if cell)
    known = sum(cell.casefold() in named or one.role in _TEXTS or bool(one.language) for cell, one in headings)
    # Numbers suggest that there is no header, so a row further down must not be taken for one.
    return min(known, 1) if file.columns.get("source", "").isdecimal() else known


def _records_below_header(table: Table, file: DataFile) -> Placed:
    """A sheet's rows may be of any length. In a text file, one of the wrong length has lost its alignment."""
    header = table.header or _blank_header(table, file)
    names = header.cells
    if not (layout := _lay_out(names, file, table.place(header))):
        raise file.other_languages()
    for row in table.top:
        if row.number < header.number:
            file.account.skip("above the header", table.place(row))
    needed = 1 + max(column for role, column in layout.places.items() if role in _TEXTS)
    for row in table.rows:
        cells, place = row.cells, table.place(row)
        if not any(cells):
            continue
        if not table.in_sheet and (len(cells) < needed or any(cells[len(names) :])):
            raise InputError(
                f"Line {row.number} of {file.path} has {len(cells)} cell{'s' * (len(cells) > 1)} and line "
                f"{header.number} has {len(names)}: give each row as many, and put quotes around cells with "
                "separators or line breaks."
            )
        cells += [""] * (len(names) - len(cells))
        record = layout.record(cells)
        if cells[: len(names)] == names and table.header:
            file.account.skip("repeating the header", place)
        elif not (record.source or record.reference or record.draft):
            file.account.skip("without text", place)
        elif file.admits(layout.languages_of(cells, file, place), place):
            yield place, layout.with_terms(record, cells, file, place)


def _blank_header(table: Table, file: DataFile) -> Row:
    """A table without a header is read if --column numbers its columns."""
    if not table.top:
        raise InputError(f"{file.path} is empty: give a file with segments.")
    first = table.top[0]
    if "source" not in file.columns or not all(
        name.isdecimal() for role, name in file.columns.items() if role != "sheet"
    ):
        asked = [repr(name) for role, name in file.columns.items() if role != "sheet" and not name.isdecimal()]
        raise InputError(
            f"{file.path} has no header with {listed(asked) or f'a name such as source or {file.pair.source}'} "
            f"({table.place(first)} has {listed(repr(cell[:30]) for cell in first.cells)}): give --column source=NAME "
            "--column reference=NAME, with the numbers 1 and 2 as names if there is no header."
        )
    file.note(f"No header was found, so {table.place(first)} is a segment.")
    width = max(len(row.cells) for row in table.top) if table.in_sheet else len(first.cells)
    return Row(first.number, [""] * width)


def _keyed_records(table: Table, file: DataFile) -> Placed:
    place = ""

    @lru_cache(maxsize=64)
    def layout_of(keys: tuple[str, ...]) -> Layout | None:
        return _lay_out([key.strip() for key in keys], file, place)

    for row in table.rows:
        place = table.place(row)
        texts = [value if isinstance(value, str) else None for value in row.values]
        if not (layout := layout_of(tuple(row.keys))):
            file.account.skip("in other languages", place)
        elif file.admits(layout.languages_of(texts, file, place), place):
            record = _keyed_record(row, layout, file, place)
            if "is_bad_source" in row.keys and row.values[row.keys.index("is_bad_source")] and not is_canary(record):
                file.doubt("rows marked is_bad_source, which are read all the same", place)
            yield place, layout.with_terms(record, row.values, file, place)


def _keyed_record(row: Row, layout: Layout, file: DataFile, place: str) -> Record:
    """The reference may be a list of references."""
    values = list(row.values)
    further: list[Any] = []
    if (column := layout.places.get("reference")) is not None and isinstance(references := values[column], list):
        values[column], *further = references or [None]
    for column in (*(at for role, at in layout.places.items() if role != "terms"), *layout.other_references):
        if not isinstance(values[column], str | None) or not all(isinstance(one, str) for one in further):
            name = row.keys[column] if not isinstance(values[column], str | None) else "reference"
            raise InputError(f"The {name:.40} at {place} of {file.path} is not text: write it as a JSON string.")
    record = layout.record([one.strip() if isinstance(one, str) else None for one in values])
    if further:
        return replace(record, other_references=(*filter(None, map(str.strip, further)), *record.other_references))
    return record


def _lay_out(names: Sequence[str], file: DataFile, place: str) -> Layout | None:
    """None if the headings are those of other languages, which the file then declares."""
    headings = [parse_heading(name, file.wanted) for name in names]
    places = chosen_columns(names, file, place)
    if not places and file.wanted[0] != file.wanted[1] and (pairs := _pairs_within_a_language(headings)):
        for languages in pairs:
            file.declare(languages)
        return None
    others: list[int] = []
    for role in _ROLES:
        free = {column: heading for column, heading in enumerate(headings) if column not in places.values()}
        found = sorted(candidates(role, free, file), key=lambda column: headings[column].rank)
        if role == "reference" and (role in places or _in_order([headings[one].rank for one in found])):
            first = [] if role in places else found[:1]
            found, others = first, [one for one in found if headings[one].rank and one not in first]
        if len(found) > 1 and role not in places and role not in LANGUAGE_ROLES:
            raise InputError(
                f"The columns {listed(called(one, names) for one in found)} at {place} of {file.path} "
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


def chosen_columns(names: Sequence[str], file: DataFile, place: str) -> dict[str, int]:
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
            f"--column {role}= one of {listed(called(one, names) for one in range(len(names)))}."
        )
    return found[0]


def candidates(role: str, free: dict[int, Heading], file: DataFile) -> list[int]:
    by_role = [column for column, one in free.items() if one.role == role]
    by_language = [column for column, one in free.items() if not one.role and one.language]
    found = by_role + by_language if role in ("source", "reference") else by_role
    tags = [tag for column in found if (tag := free[column].language)]
    closest = closest_tags(tags, file.wanted_tags[role != "source"]) if role in _TEXTS else []
    found = [column for column in found if free[column].language in (None, *closest)]
    return found or by_role[:1]  # one in another language is there to contradict --pair


def _in_order(ranks: Sequence[str]) -> bool:
    """`reference` comes before `ref2`, but `target` beside `ref1` might be a system's output."""
    return len({"" if rank in ("01", "0a") else rank for rank in ranks}) == len(ranks)


def _languages(places: dict[str, int], headings: Sequence[Heading]) -> Languages:
    """A side that has no column takes the language of a column that was left over."""
    spare = [one.language for at, one in enumerate(headings) if one.language and at not in places.values()]
    found = {role: headings[places[role]].language for role in _TEXTS if role in places}
    for role in ("source", "reference"):
        if role not in found and spare:
            found[role] = spare.pop(0)
    reference, draft = found.get("reference"), found.get("draft")
    return found.get("source"), reference if language_of(draft) in (None, language_of(reference)) else draft


def _pairs_within_a_language(headings: Sequence[Heading]) -> list[Languages]:
    """Those of a table that has only varieties of one language, such as en-US and en-GB."""
    tags = list(dict.fromkeys(one.language for one in headings if one.language))
    if len(set(map(language_of, tags))) != 1 or any(one.role in _TEXTS for one in headings):
        return []
    return [(tags[0], target) for target in tags[1:]]


def _pairs_from_the_left(headings: Sequence[Heading], file: DataFile) -> list[Languages]:
    """Where only languages name the columns, the first is the likeliest source."""
    if "source" in file.columns or any(
        one.role in _TEXTS and (one.role == "source" or one.language) for one in headings
    ):
        return []
    languages = list(dict.fromkeys(one.language for one in headings if one.language))
    targets = [one for one in languages if language_of(one) != language_of(languages[0])]
    return [(languages[0], target) for target in targets]


def _tell(places: dict[str, int], others: list[int], names: Sequence[str], file: DataFile) -> None:
    for role in (*_ROLES, "terms"):
        if role in places:
            file.note(f"The {role} {'are' if role == 'terms' else 'is'} column {called(places[role], names)}.")
    if others:
        file.note(f"Further references: {listed(called(one, names) for one in others)}.")
    if unused := [at for at, name in enumerate(names) if name and at not in (*places.values(), *others)]:
        file.note(f"Columns not used: {listed(called(one, names) for one in unused)}.")


def called(column: int, names: Sequence[str]) -> str:
    return f"{column + 1} ({names[column]:.40})" if names[column] else str(column + 1)


def parse_heading(heading: str, wanted: Collection[str]) -> Heading:
    """Every word must be known, so that `source_url` and `mt_score` are no texts."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", heading.lower())) if len(heading) < 100 else ""
    if language := _bare_code([word for word in words.split() if word not in _FILLERS], wanted):
        return Heading(language=language)
    role, rank = None, ""
    for one, pattern in _PATTERNS.items():
        if found := pattern.search(words):
            role, rank, words = one, found.groupdict().get("letter") or "", pattern.sub(" ", words, 1)
            break
    rest = [word for word in words.split() if word not in _FILLERS]
    if rest and re.fullmatch(r"\d\d?|[a-z]", rest[-1]):
        rank = rest.pop()
    rank = rank and rank.zfill(2)
    if not rest:
        return Heading(role, None, rank)
    language = _language(rest, heading, wanted)
    return Heading(role, language, rank) if language else Heading()


def _bare_code(words: list[str], wanted: Collection[str]) -> str | None:
    """A code that is asked for, or any code with a script, as in FLORES. So `mt` and `pes_Arab` name no role."""
    if not words or not re.fullmatch("[a-z]{2,3}", words[0]):
        return None
    code = standard_code(words[0])
    with_script = len(words) == 2 and is_script(words[1]) and (code in wanted or is_known(code))
    return with_variety(code, words[1:]) if with_script or (len(words) == 1 and code in wanted) else None


def _language(words: list[str], heading: str, wanted: Collection[str]) -> str | None:
    scripts = [word for word in words if word in _SCRIPT_NAMES]
    words = [word for word in words if word not in scripts]
    if len(words) > 1 and (code := _bare_code(words, wanted) or known_language(" ".join(words), wanted)):
        return code
    if not words or not (code := known_language(words[0], wanted)):
        return None
    first, *others = words
    if first in _SELDOM_LANGUAGES and code not in wanted:
        return None
    country_in_brackets = len(first) > 3 and re.search(rf"{re.escape(first)}\s*[(（]", heading.lower())
    if country_in_brackets or all(_REGION.fullmatch(word) or is_script(word) for word in others):
        return with_variety(code, others + scripts)
    return None
