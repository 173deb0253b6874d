"""What every format is read into and written from, and the rules that hold for all of them."""

import logging
import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import SpooledTemporaryFile

from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, Tag, standard_code
from mtloop.harness.core.protocol import Term
from mtloop.harness.data.formats.inline_codes import Numbering, pieces_of_text

log = logging.getLogger(__name__)

_MOST_LISTED = 12
_MOST_PAIRS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_CANARY = re.compile(r"\bcanary guid\b", re.IGNORECASE)  # marks a set, so that it can be found in training data
_UNTRANSLATED = "without a translation"

Address = tuple[int, int]  # in XLIFF: the unit, from 1, and the segment in it, from 0


@dataclass(frozen=True, slots=True)
class Record:
    """One segment. A side is None if the data has none, and empty if it has one with no text."""

    source: str
    reference: str | None = None
    draft: str | None = None
    document: str | None = None
    other_references: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    numbering: Numbering | None = field(default=None, compare=False, kw_only=True)  # of its codes, if they are kept
    address: Address | None = field(default=None, compare=False, kw_only=True)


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
    dropped_codes: tuple[int, str] = (0, "")  # how many inline codes the texts lost, and the first's place
    canaries: list[int] = field(default_factory=list)  # where they would stand among the records, from 0
    references_remedy: str = "give a file with translations"  # if it has none

    def skip(self, reason: str, place: str) -> None:
        count, first = self.skipped.get(reason, (0, place))
        self.skipped[reason] = count + 1, first

    def drop_codes(self, count: int, place: str) -> None:
        if count:
            self.dropped_codes = self.dropped_codes[0] + count, self.dropped_codes[1] or place


@dataclass(frozen=True)
class Dataset:
    name: str
    account: Account
    records: Iterator[Record]  # a stream, to be read once


Placed = Iterator[tuple[str, Record]]  # what a reader gives: each record with its place, such as "line 7"
Languages = tuple[
    str | None, str | None
]  # the tags of source and target, such as pt-BR; None where the file does not say


@dataclass
class DataFile:
    """A file that is being read: what was asked of it, and what it has shown so far."""

    path: Path
    pair: Pair
    encoding: str
    columns: Mapping[str, str]
    account: Account = field(default_factory=lambda: Account(""))
    declared: dict[Languages, None] = field(default_factory=dict)  # in the order met
    marked: tuple[bool, bool] = (False, False)  # whether the file names the variety that is asked for, on each side
    tags: bool = False  # inline codes are kept, as placeholders
    untranslated: bool = False  # segments without a reference are read even if others have one
    doubts: Counter[str] = field(default_factory=Counter)
    _first_doubted: dict[str, str] = field(default_factory=dict)
    _varieties: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))  # the tags read on each side

    @cached_property
    def wanted(self) -> tuple[str, str]:
        return standard_code(self.pair.source), standard_code(self.pair.target)

    @cached_property
    def wanted_tags(self) -> tuple[str, str]:
        return self.pair.source_tag, self.pair.target_tag

    def declare(self, languages: Languages) -> None:
        if any(languages) and len(self.declared) < _MOST_PAIRS:
            self.declared[languages] = None

    def fits(self, languages: Languages) -> bool:
        return self.fits_side(0, languages[0]) and self.fits_side(1, languages[1])

    def fits_side(self, side: int, tag: str | None) -> bool:
        """A plain pt will do for pt-BR, unless the file tells the two apart."""
        return tag is None or (_agree(tag, self.wanted_tags[side]) and ("-" in tag or not self.marked[side]))

    def admits(self, languages: Languages, place: str) -> bool:
        """Whether a segment in these languages is to be read. One that is not is counted."""
        self.declare(languages)
        if fits := self.fits(languages):
            self.keep_apart(languages, place)
        else:
            self.account.skip("in other languages", place)
        return fits

    def keep_apart(self, languages: Languages, place: str) -> None:
        """Refuses two scripts of one language, and two regions of the target: no system writes both at once."""
        for side, tag in enumerate(languages):
            met = self._varieties[side]
            if tag is None or (met and tag == met[0]):
                continue
            if tag not in met:
                for other in met:
                    self._refuse_if_unlike(side, Tag.parse(other), Tag.parse(tag), place)
                met.append(tag)
            if tag != met[0] and (side or not _agree(tag, met[0])):
                self.doubt(f"segments in {tag}, which are read together with those in {met[0]}", place)

    def _refuse_if_unlike(self, side: int, earlier: Tag, tag: Tag, place: str) -> None:
        if earlier.likely_script == tag.likely_script and (not side or earlier.agrees_with(tag)):
            return
        choices = []
        for one in (earlier, tag):
            tags = list(self.wanted_tags)
            tags[side] = str(one if one.variety else Tag(one.language, one.likely_script))
            choices.append(Pair.of(*tags))
        raise InputError(
            f"{self.path} has {earlier} and, at {place}, {tag}: give --pair {choices[0]} or --pair {choices[1]}."
        )

    def pairs(self) -> list[Languages]:
        """Those that it declares, less the half-known ones if there are others."""
        return [one for one in self.declared if all(one)] or list(self.declared)

    def own_pair(self) -> Pair:
        """The one pair that it has declared. If it has declared none or several, the one that was asked for."""
        pairs = self.pairs()
        if len({without_varieties(one) for one in pairs}) != 1 or self.fits(pairs[0]):
            return self.pair
        source, target = without_varieties(pairs[0])
        if source == target and len(pairs) == 1:
            source, target = pairs[0]
        return Pair.of(source or ("de" if target == "en" else "en"), target or ("de" if source == "en" else "en"))

    def marks(self) -> tuple[bool, bool]:
        """For each side, whether it has declared a tag with the variety that is asked for."""
        fitting = list(filter(self.fits, self.declared))
        source, target = (
            bool(Tag.parse(tag).variety) and any("-" in (one[side] or "") for one in fitting)
            for side, tag in enumerate(self.wanted_tags)
        )
        return source, target

    def other_languages(self) -> InputError:
        pairs = list(dict.fromkeys("-".join(tag or "XX" for tag in self._shortest(one)) for one in self.pairs()))
        return InputError(f"{self.path} is declared as {listed(pairs)}, and not {self.pair}: give --pair {pairs[0]}.")

    def _shortest(self, languages: Languages) -> Languages:
        """A variety is named only where it tells this pair from another, or the two sides from each other."""
        plain = without_varieties(languages)
        if plain[0] == plain[1]:
            return languages
        rivals = [one for one in self.pairs() if without_varieties(one) == plain]
        source, target = (
            tag
            if any(one[side] != tag for one in rivals) or (plain == self.wanted and not self.fits_side(side, tag))
            else plain[side]
            for side, tag in enumerate(languages)
        )
        return source, target

    def doubt(self, what: str, place: str) -> None:
        """For a segment that is read, though the user might not want it to be."""
        self.doubts[what] += 1
        self._first_doubted.setdefault(what, place)

    def warnings(self) -> list[str]:
        return [self.warning(what) for what in self.doubts]

    def warning(self, what: str) -> str:
        return f"{self.path} has {what}: {self.doubts[what]:,}, the first at {self._first_doubted[what]}."

    def note(self, sentence: str) -> None:
        if sentence not in self.account.notes and len(self.account.notes) < _MOST_LISTED:
            self.account.notes.append(sentence)


def without_varieties(languages: Languages) -> Languages:
    source, target = (tag and tag.partition("-")[0] for tag in languages)
    return source, target


def is_canary(record: Record) -> bool:
    return bool(_CANARY.search(record.source))


def without_canaries(lines: list[str], total: int, canaries: Sequence[int]) -> list[str]:
    """A text made from the data may have a line for each canary or none. `total` counts the other segments."""
    if len(lines) < total + len(canaries):
        return lines
    # An empty last line may be an empty translation, so the length alone does not tell.
    has_them = any(lines[total:]) or any(_CANARY.search(lines[position]) for position in canaries)
    return [line for position, line in enumerate(lines) if position not in canaries] if has_them else lines


@lru_cache(maxsize=256)
def _agree(tag: str, other: str) -> bool:
    return Tag.parse(tag).agrees_with(Tag.parse(other))


def listed(names: Iterable[str]) -> str:
    names = [" ".join(name.split())[:60] for name in names]
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def checked(placed: Placed, file: DataFile) -> Iterator[Record]:
    """A reader's records, held to the limits. Its doubts become warnings at the end."""
    any_text = False
    placed = ((place, with_placeholders(record)) for place, record in placed) if file.tags else placed
    for position, (place, record) in enumerate(_translated_if_any(_within_limits(placed, file), file)):
        if is_canary(record):
            file.account.skip("holding a canary string", place)
            file.account.canaries.append(position)
            continue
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


def with_placeholders(record: Record) -> Record:
    """For the tags that are written in its texts. TMX and XLIFF say what their codes are, and all else is text."""
    if record.numbering is not None:
        return record
    numbering = Numbering(pieces_of_text(record.source))
    reference, draft = (text and numbering.read(text) for text in (record.reference, record.draft))
    others = tuple(map(numbering.read, record.other_references))
    return replace(
        record, source=numbering.source, reference=reference, draft=draft, other_references=others, numbering=numbering
    )


def _within_limits(placed: Placed, file: DataFile) -> Placed:
    for place, record in placed:
        texts = record.source, record.reference, record.draft, record.document, *record.other_references
        check_texts(texts, file.path, place)
        yield place, record


def check_texts(texts: Iterable[str | None], path: Path, place: str) -> None:
    for text in filter(None, texts):
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"{path} has a text of over {MAX_LINE_CHARACTERS:,} characters at {place}: split it.")
        if _SURROGATE.search(text):
            raise InputError(f"{path} has half of a Unicode character at {place}: remove it.")


def _translated_if_any(placed: Placed, file: DataFile) -> Placed:
    """Segments without a reference are skipped, unless none has one. Until that is known, they wait on disk."""
    with SpooledTemporaryFile(1 << 20) as waiting:
        count, first, translated = 0, "", False
        for place, record in placed:
            if file.untranslated:
                translated = translated or record.reference is not None
                yield place, record
            elif record.reference is not None:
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
