"""What every format is read into and written from, and the rules that hold for all of them."""

import logging
import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile

from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, standard_code

log = logging.getLogger(__name__)

_MOST_LISTED = 12
_MOST_PAIRS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNTRANSLATED = "without a translation"


@dataclass(frozen=True, slots=True)
class Record:
    """One segment. A side is None if the data has none, and empty if it has one with no text."""

    source: str
    reference: str | None = None
    draft: str | None = None
    document: str | None = None
    other_references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Translation:
    """One segment to be written for translators' tools."""

    file: str  # those of one file stand together; it and `id` are letters, digits and hyphens
    id: str
    source: str
    target: str
    properties: Mapping[str, str]


@dataclass
class Account:
    """How the data was read. It is complete once the records have been read to their end."""

    format: str
    notes: list[str] = field(default_factory=list)  # sentences, such as which column is the source
    skipped: dict[str, tuple[int, str]] = field(default_factory=dict)  # by reason: how many, and the first's place
    tokenized: bool = False  # known only of a named set

    def skip(self, reason: str, place: str) -> None:
        count, first = self.skipped.get(reason, (0, place))
        self.skipped[reason] = count + 1, first


@dataclass(frozen=True)
class Dataset:
    name: str
    account: Account
    records: Iterator[Record]  # a stream, to be read once


Placed = Iterator[tuple[str, Record]]  # what a reader gives: each record with its place, such as "line 7"
Languages = tuple[str | None, str | None]  # of source and target; None where the file does not say


@dataclass
class DataFile:
    """A file that is being read: what was asked of it, and what it has shown so far."""

    path: Path
    pair: Pair
    encoding: str
    columns: Mapping[str, str]
    account: Account = field(default_factory=lambda: Account(""))
    declared: dict[Languages, None] = field(default_factory=dict)  # in the order met
    doubts: Counter[str] = field(default_factory=Counter)
    _first_doubted: dict[str, str] = field(default_factory=dict)

    @cached_property
    def wanted(self) -> tuple[str, str]:
        return standard_code(self.pair.source), standard_code(self.pair.target)

    def declare(self, languages: Languages) -> None:
        if any(languages) and len(self.declared) < _MOST_PAIRS:
            self.declared[languages] = None

    def fits(self, languages: Languages) -> bool:
        return languages[0] in (None, self.wanted[0]) and languages[1] in (None, self.wanted[1])

    def admits(self, languages: Languages, place: str) -> bool:
        """Whether a segment in these languages is to be read. One that is not is counted."""
        self.declare(languages)
        if not (fits := self.fits(languages)):
            self.account.skip("in other languages", place)
        return fits

    def pairs(self) -> list[Languages]:
        """Those that it declares, less the half-known ones if there are others."""
        return [one for one in self.declared if all(one)] or list(self.declared)

    def other_languages(self) -> InputError:
        pairs = ["-".join(code or "XX" for code in one) for one in self.pairs()]
        return InputError(f"{self.path} is declared as {listed(pairs)}, and not {self.pair}: give --pair {pairs[0]}.")

    def doubt(self, what: str, place: str) -> None:
        """For a segment that is read, though the user might not want it to be."""
        self.doubts[what] += 1
        self._first_doubted.setdefault(what, place)

    def warnings(self) -> list[str]:
        return [
            f"{self.path} has {what}: {count:,}, the first at {self._first_doubted[what]}."
            for what, count in self.doubts.items()
        ]

    def note(self, sentence: str) -> None:
        if sentence not in self.account.notes and len(self.account.notes) < _MOST_LISTED:
            self.account.notes.append(sentence)


def listed(names: Iterable[str]) -> str:
    names = [" ".join(name.split())[:60] for name in names]
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def checked(placed: Placed, file: DataFile) -> Iterator[Record]:
    """A reader's records, held to the limits. Its doubts become warnings at the end."""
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
