"""WMT's test sets since 2021: each <doc> has a <src>, and any number of <ref> and <hyp>.

As in the older SGML, all of a document's sources come before its translations, so they are matched up on disk.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import is_known
from mtloop.harness.data.dataset import DataFile, Placed, Record, listed
from mtloop.harness.data.formats.markup import elements, name_of, text_of
from mtloop.harness.data.language_tags import tag_of

_SIDES = {"src": ("source", ""), "ref": ("reference", "translator"), "hyp": ("draft", "system")}

_TABLES = """
CREATE TABLE texts (key, segment, role, author, document, text);
CREATE UNIQUE INDEX by_segment ON texts (key, segment, role, author);
"""
_SIDE_BY_SIDE = """
SELECT one.rowid, one.document, one.segment, other.role, other.author, other.text
FROM texts AS one NOT INDEXED CROSS JOIN texts AS other USING (key, segment)
WHERE one.role = 'source' ORDER BY one.rowid
"""
_WITHOUT_SOURCE = """
SELECT document, segment, role FROM texts AS one WHERE role != 'source'
AND NOT EXISTS (SELECT 1 FROM texts WHERE key = one.key AND segment = one.segment AND role = 'source')
"""


class SegmentText(NamedTuple):
    key: str  # tells documents apart, which their names may not
    segment: str
    role: str  # source, reference or draft
    author: str  # the translator or system
    document: str
    text: str


def read(file: DataFile) -> Placed:
    yield from matched(_texts(file), file, dict(file.columns), complete=False)


def _texts(file: DataFile) -> Iterator[SegmentText]:
    left_out: dict[tuple[str, str], str] = {}  # the language of each role and author that is not read
    kept: set[tuple[str, str]] = set()
    number, document, source, side, count = 0, "", None, None, 0
    role, author, fits = "", "", False
    for name, element in elements(file.path, ("seg",)):
        if name == "doc":
            number, document, source = number + 1, element.get("id", "").strip(), None
        elif name in _SIDES and name_of(element.getparent()) == "doc":
            side, count, (role, attribute) = element, 0, _SIDES[name]
            author = element.get(attribute, "") if attribute else ""
            language = tag_of(element.get("lang") or element.get("language"))
            if role == "draft" and language and not file.fits_side(1, language) and not is_known(language):
                file.doubt(f'outputs tagged lang="{language:.20}", which is no language', f"document {document:.60}")
                language = None
            source = language if role == "source" else source
            languages = source, None if role == "source" else language
            file.declare(languages)
            if fits := file.fits(languages):
                file.keep_apart(languages, f"document {document:.60}")
                kept.add((role, author.lower()))
            elif language and author and file.fits_side(0, source):
                left_out[role, author.lower()] = language
        elif name == "seg" and side in element.iterancestors():
            count += 1
            if fits:
                segment = element.get("id", str(count)).strip()
                yield SegmentText(str(number), segment, role, author, document, text_of(element, file.path))
            elif role == "source":
                file.account.skip("in other languages", f"document {document:.60}")
    if not number:
        raise InputError(f"{file.path} has no <doc>, so it is not WMT XML: give TMX, XLIFF or WMT XML.")
    for role, author in file.columns.items():
        if (key := (role, author.lower())) in left_out and key not in kept and any(map(file.fits, file.pairs())):
            raise InputError(
                f'The {role} by {author:.40} in {file.path} is tagged lang="{left_out[key]}", and not '
                f"{file.pair.target_tag}: correct the tag, or choose another with --column {role}=NAME."
            )


def matched(texts: Iterable[SegmentText], file: DataFile, authors: dict[str, str], complete: bool) -> Placed:
    """`authors` chooses a role's translator or system. If `complete`, a source that lacks a side is refused."""
    with closing(sqlite3.connect("", check_same_thread=False)) as database:  # an unnamed one is a temporary file
        _fill(database, texts, file)
        translator, system = (_author(database, role, authors.get(role), file) for role in ("reference", "draft"))
        for _, group in groupby(database.execute(_SIDE_BY_SIDE), key=lambda row: row[0]):
            rows = list(group)
            place = _place(*rows[0][1:3])
            found = {(role, author): text for *_, role, author, text in rows}
            references = [key for key in sorted(found) if key[0] == "reference"]
            chosen = ("reference", translator)
            if references and chosen not in found and "reference" not in authors:
                file.doubt(f"references by others, where {translator:.40} has none", place)
                chosen = references[0]
            for role, author in (chosen, ("draft", system)):
                if complete and author is not None and (role, author) not in found:
                    raise InputError(f"There is no {role} for {place} of {file.path}: give files of one test set.")
            others = tuple(filter(None, (found[key] for key in references if key != chosen)))
            yield (
                place,
                Record(
                    found["source", ""], found.get(chosen), found.get(("draft", system)), rows[0][1] or None, others
                ),
            )


def _fill(database: sqlite3.Connection, texts: Iterable[SegmentText], file: DataFile) -> None:
    database.executescript(_TABLES)
    for text in texts:
        try:
            database.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", text)
        except sqlite3.IntegrityError:
            place = _place(text.document, text.segment)
            raise InputError(f"The {text.role} of {file.path} has {place} twice: give each an id of its own.") from None
    if stray := database.execute(_WITHOUT_SOURCE).fetchone():
        raise InputError(
            f"The {stray[2]} of {file.path} has {_place(*stray[:2])}, which the source lacks: check the ids."
        )


def _author(database: sqlite3.Connection, role: str, asked: str | None, file: DataFile) -> str | None:
    """Of several references the first by name is scored against. Of several systems none is the obvious one."""
    query = "SELECT DISTINCT author FROM texts WHERE role = ? ORDER BY author"
    names: list[str] = [name for (name,) in database.execute(query, [role])]
    if asked is not None:
        found = [name for name in names if name == asked] or [name for name in names if name.lower() == asked.lower()]
        if not found:
            if file.declared and not any(map(file.fits, file.pairs())):
                raise file.other_languages()
            remedy = f"give --column {role}= one of {listed(names)}" if names else f"drop --column {role}"
            raise InputError(f"{file.path} has no {role} by {asked!r:.40}: {remedy}.")
    elif role == "draft" and len(names) > 1:
        file.note(f"No draft is read until --column draft=NAME chooses among {listed(names)}.")
        return None
    else:
        found = names
    if found and found[0]:
        further = [name for name in names if name != found[0] and role == "reference"]
        file.note(f"The {role} is by {found[0]:.60}{f', with further ones by {listed(further)}' if further else ''}.")
    return found[0] if found else None


def _place(document: str, segment: str) -> str:
    return f"segment {segment:.20} of document {document:.60}"
