"""Reads a glossary or a translation memory, through the readers of `--data`."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast
from unicodedata import normalize

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Term, Unit
from mtloop.harness.data.aids import tbx
from mtloop.harness.data.aids.glossary import Glossary
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.harness.data.columns import known_headings
from mtloop.harness.data.dataset import DataFile, Dataset, Record, check_texts, checked, with_placeholders
from mtloop.harness.data.formats import markup
from mtloop.harness.data.formats.registry import FORMATS, format_of, read_table
from mtloop.harness.data.frames import is_frame
from mtloop.harness.data.table import TableFile
from mtloop.harness.data.testset import Data, opened, tell_of_skipped

# A file, a named set or a DataFrame. Or the texts themselves: a dictionary, pairs, terms or units.
Entries = str | os.PathLike[str] | Mapping[str, str] | Iterable[Sequence[str] | Term | Unit]

_TERM_HEADINGS = {"term": "source", "terms": "source", "source term": "source", "target term": "reference"}

log = logging.getLogger(__name__)


def read_glossary(given: Entries | None, pair: Pair, encoding: str = "utf-8") -> Glossary:
    """From a table, TBX or any other format of `--data`. None gives an empty one."""
    if isinstance(given, Glossary):
        return given
    # A target whose accents are separate characters would be found in no system's output.
    entries = _texts(given, "glossary", pair, encoding)
    glossary = Glossary((Term(source, normalize("NFC", target)) for source, target in entries), pair.source)
    if glossary.contradicted:
        log.warning(
            "The glossary gives terms a second translation (%s, the first for %r): only a term's first one counts.",
            *(f"{len(glossary.contradicted):,}", glossary.contradicted[0].source[:60]),
        )
    return glossary


def read_memory(given: Entries | None, pair: Pair, encoding: str = "utf-8", tags: bool = False) -> TranslationMemory:
    """From TMX or any other format of `--data`. None gives an empty one. `tags` keeps inline codes."""
    if isinstance(given, TranslationMemory):
        return given
    return TranslationMemory(Unit(*texts) for texts in _texts(given, "memory", pair, encoding, tags))


def _texts(
    given: Entries | None, role: str, pair: Pair, encoding: str, tags: bool = False
) -> Iterator[tuple[str, str]]:
    if given is None:
        return
    any_entry = False
    with _naming(role, pair):
        is_saved = isinstance(given, str | os.PathLike) or is_frame(given)
        records = _saved(given, pair, encoding, tags) if is_saved else _listed(given)
        for record in map(with_placeholders, records) if tags else records:
            if record.source and record.reference:
                any_entry = True
                yield record.source, record.reference
        if not any_entry:
            name = os.fspath(given) if isinstance(given, str | os.PathLike) else "it"
            raise InputError(f"{name} has no text with a translation: add some, or leave out --{role}.")


def _listed(given: object) -> Iterator[Record]:
    if not isinstance(given, Iterable):
        raise InputError(f"it is {given!r:.40}: give a path, a dictionary or a list of pairs.")
    for number, entry in enumerate(given.items() if isinstance(given, Mapping) else given, 1):
        texts = (entry.source, entry.target) if isinstance(entry, Term | Unit) else entry
        if not isinstance(texts, list | tuple) or len(texts) != 2 or not all(isinstance(one, str) for one in texts):
            raise InputError(f"entry {number} is {entry!r:.60}: give a text and its translation.")
        check_texts(texts, Path("it"), f"entry {number}")
        yield Record(texts[0].strip(), texts[1].strip())


def _saved(given: object, pair: Pair, encoding: str, tags: bool) -> Iterator[Record]:
    file = DataFile(Path(given if isinstance(given, str | os.PathLike) else ""), pair, encoding, {})
    if file.path.is_file() and _is_tbx(file.path):
        dataset = Dataset(str(file.path), file.account, checked(tbx.read(file), file))
    else:
        dataset = opened(cast(Data, given), _columns(file) if file.path.is_file() else {}, pair, encoding, tags)
    yield from dataset.records
    tell_of_skipped(dataset)


def _is_tbx(path: Path) -> bool:
    with suppress(InputError):  # it is no XML, or its own reader will say what is wrong
        return markup.root_of(path) in tbx.ROOTS
    return False


def _columns(file: DataFile) -> dict[str, str]:
    """For the two kinds of table that `--data` would ask about: one of terms, and two columns with no header."""

    def of_terms(cells: Sequence[str]) -> dict[str, str]:
        return {role: cell for cell in cells if (role := _TERM_HEADINGS.get(cell.lower().replace("_", " ")))}

    def weigh(cells: Sequence[str]) -> int:
        return known_headings(cells, file) + len(of_terms(cells))

    if not FORMATS[name := format_of(file.path)].read_table:
        return {}
    with read_table(TableFile(file.path, file.encoding, weigh), name) as table:
        if table.keyed:
            return next((of_terms(row.keys) for row in table.rows), {})
        if table.header:
            return of_terms(table.header.cells)
        is_bare = table.top and len(table.top[0].cells) > 1 and not any(any(row.cells[2:]) for row in table.top)
        return {"source": "1", "reference": "2"} if is_bare else {}


@contextmanager
def _naming(role: str, pair: Pair) -> Iterator[None]:
    """The readers' remedies name options that here belong to the test set."""
    try:
        yield
    except InputError as error:
        fault, _, remedy = str(error).rpartition(": ")
        if "--column" in remedy:
            remedy = f"give it one column or variant for each language, named {pair.source_tag} and {pair.target_tag}."
        elif "--pair" in remedy and "is declared as" in fault:
            remedy = f"give a {role} for {pair}."
        elif remedy.startswith("give a file with"):
            remedy = f"add entries, or leave out --{role}."
        fault = fault[:1].lower() + fault[1:] if fault.startswith(("There ", "None ", "The ", "A ", "Line ")) else fault
        raise InputError(f"Cannot use the {role}, as {fault}: {remedy}") from None
