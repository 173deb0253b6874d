"""The rules that hold for every format."""

import logging
import pickle
import re
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import Record
from mtloop.harness.data.file import DataFile, Placed, listed

log = logging.getLogger(__name__)

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNTRANSLATED = "without a translation"


def checked(placed: Placed, file: DataFile) -> Iterator[Record]:
    any_text = False
    for place, record in _translated_if_any(_within_limits(placed, file), file):
        any_text = any_text or bool(record.source)
        if record.source and record.reference == "":
            file.doubt("empty references", place)
        yield record
    if not any_text:
        why = listed(f"{count:,} {reason}" for reason, (count, _) in file.account.skipped.items())
        raise InputError(
            f"There is no source text in {file.path}{why and f' (skipped: {why})'}: give a file with some."
        )
    for warning in file.warnings():
        log.warning("%s", warning)


def _within_limits(placed: Placed, file: DataFile) -> Placed:
    for place, record in placed:
        for text in filter(
            None, (record.source, record.reference, record.draft, record.document, *record.other_references)
        ):
            if len(text) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{file.path} has a text of over {MAX_LINE_CHARACTERS:,} characters at {place}: split it."
                )
            if _SURROGATE.search(text):
                raise InputError(f"{file.path} has half of a Unicode character at {place}: remove it.")
        yield place, record


def _translated_if_any(placed: Placed, file: DataFile) -> Placed:
    """Segments without a reference are skipped, unless none has one. Until that is known, they wait on disk."""
    with SpooledTemporaryFile(1 << 20) as waiting:
        count, first, translated = 0, "", False
        for place, record in placed:
            if record.reference is not None:
                if count and not translated:
                    file.account.skipped[_UNTRANSLATED] = count, first
                translated = True
                yield place, record
            elif translated:
                file.account.skip(_UNTRANSLATED, place)
            else:
                count, first = count + 1, first or place
                pickle.dump((place, record), waiting)
        if translated:
            return
        if file.declared and not any(map(file.fits, file.pairs())):
            raise file.other_languages()
        file.note("It has no references.")
        waiting.seek(0)
        for _ in range(count):
            yield pickle.load(waiting)
