"""Reads a glossary or a translation memory, through the readers of `--data`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Term, Unit
from mtloop.harness.data.aids import tbx
from mtloop.harness.data.aids.glossary import Glossary
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.harness.data.columns import known_headings
from mtloop.harness.data.dataset import DataFile, Dataset, checked
from mtloop.harness.data.formats import markup
from mtloop.harness.data.formats.registry import FORMATS, format_of, read_table
from mtloop.harness.data.table import TableFile
from mtloop.harness.data.testset import open_data, tell_of_skipped

File = str | os.PathLike[str]

log = logging.getLogger(__name__)


def read_glossary(file: File, pair: Pair, encoding: str = "utf-8") -> Glossary:
    """From a table, TBX or any other format of `--data`."""
    with _naming("glossary", pair):
        glossary = Glossary((Term(*texts) for texts in _texts(_opened(file, pair, encoding))), pair.source)
    if glossary.contradicted:
        log.warning(
            "%s gives a term a second translation (%s times, the first for %r): the first translation counts.",
            *(file, f"{len(glossary.contradicted):,}", glossary.contradicted[0].source[:60]),
        )
    return glossary


def read_memory(file: File, pair: Pair, encoding: str = "utf-8") -> TranslationMemory:
    """From TMX or any other format of `--data`."""
    with _naming("memory", pair):
        return TranslationMemory(Unit(*texts) for texts in _texts(_opened(file, pair, encoding)))


def _opened(name: File, pair: Pair, encoding: str) -> Dataset:
    file = DataFile(Path(name), pair, encoding, {})
    if not file.path.is_file():
        return open_data(name, pair, encoding)
    if _is_tbx(file.path):
        return Dataset(os.fspath(name), file.account, checked(tbx.read(file), file))
    return open_data(name, pair, encoding, {"source": "1", "reference": "2"} if _is_bare(file) else {})


def _is_tbx(path: Path) -> bool:
    with suppress(InputError):  # it is no XML, or its own reader will say what is wrong
        return markup.root_of(path) in tbx.ROOTS
    return False


def _is_bare(file: DataFile) -> bool:
    """Whether it is a table of two columns with no header."""
    if not FORMATS[name := format_of(file.path)].read_table:
        return False
    with read_table(TableFile(file.path, file.encoding, partial(known_headings, file=file)), name) as table:
        return not table.keyed and not table.header and bool(table.top) and len(table.top[0].cells) == 2


def _texts(dataset: Dataset) -> Iterator[tuple[str, str]]:
    any_pair = False
    for record in dataset.records:
        if record.source and record.reference:
            any_pair = True
            yield record.source, record.reference
    if not any_pair:
        raise InputError(f"{dataset.name} has no translations: {dataset.account.references_remedy}.")
    tell_of_skipped(dataset)


@contextmanager
def _naming(role: str, pair: Pair) -> Iterator[None]:
    """The readers' remedies speak of `--data`, whose options do not apply here."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use the {role}: {error}") from None
