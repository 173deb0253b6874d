"""The segments of an experiment, from line-aligned texts or from what `--data` names."""

import logging
import os
import pickle
import tempfile
import unicodedata
import weakref
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeGuard, cast, overload

import regex

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, Tag
from mtloop.harness.core.words import INVISIBLE, MAX_WORDS, is_too_long
from mtloop.harness.data.dataset import DataFile, Dataset, Record, checked, listed, with_placeholders, without_canaries
from mtloop.harness.data.formats.inline_codes import Numbering
from mtloop.harness.data.formats.registry import ROLES, format_of, read_records
from mtloop.harness.data.frames import as_file, is_frame
from mtloop.harness.data.lines import aligned, read_lines
from mtloop.harness.data.named_sets import open_named

log = logging.getLogger(__name__)

_MARKUP = ("<?xml ", "<srcset ", "<refset ", "<tstset ", "<tmx ", "<xliff ")
_SEGMENTS_FOR_PAIR = 1000
# With the zero-width space, and joiners where they are no part of a spelling.
_invisible = regex.compile(rf"{INVISIBLE}|\u200b|(?<=[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}])[\u200c\u200d]")

Text = str | os.PathLike[str] | Iterable[str]  # a file's path, or its lines
# Several are a list of Path objects, or of lists of lines as in sacrebleu. A list of strings is one text's lines.
References = Text | Sequence[Text]
Data = str | os.PathLike[str]  # a file's path, or a test set's name; a DataFrame is taken too
Columns = Mapping[str, str | int] | Sequence[str]  # roles and their columns, or ROLE=NAME for each


@dataclass(frozen=True)
class TestSet:
    segments: Sequence[Segment]
    total: int  # whatever the limit
    tokenized: bool = False  # known only of a named set
    canaries: Sequence[int] = ()  # the data's rows that were left out as such, from 0
    numberings: Mapping[int, Numbering] | None = field(default=None, repr=False)  # of segments' codes, if they are kept

    def with_placeholders(self, lines: list[str]) -> list[str]:
        """Translations of the segments, such as a system's output, with their tags numbered as in the sources."""
        if self.numberings is None:
            return lines
        lines = list(lines)
        for one in self.segments:
            if one.position < len(lines):
                numbering = self.numberings.get(one.position) or Numbering([one.source])
                lines[one.position] = numbering.read(lines[one.position])
        return lines

    @property
    def extent(self) -> tuple[int, int, Sequence[int]]:
        """What `expect_segments` tells a system."""
        return len(self.segments), self.total, self.canaries

    def without_draft(self) -> Iterator[Segment]:
        return (segment for segment in self.segments if segment.draft is None)

    @property
    def lacks_drafts(self) -> bool:
        return any(self.without_draft())

    def less_drafts(self) -> "TestSet":
        if all(segment.draft is None for segment in self.segments):
            return self
        return replace(self, segments=Spool(replace(segment, draft=None) for segment in self.segments))


def read_texts(
    source: Text, reference: References, draft: Text | None, encoding: str, limit: int | None = None, tags: bool = False
) -> TestSet:
    references = reference_sides(reference)
    sides = {"source": source} | references | ({} if draft is None else {"draft": draft})
    records = (
        Record(row[0], row[1], None if draft is None else row[-1], None, row[2 : 1 + len(references)])
        for row in side_by_side(sides, encoding)
    )
    found = _gathered(records, limit, tags)
    if not any(segment.source for segment in found.segments):
        raise InputError(f"There is no text in {name_of(source, 'source')}: give one sentence a line.")
    return _with_short_texts(found, name_of(reference, "reference"), name_of(draft, "draft"))


def read_data(
    data: Data,
    columns: Columns,
    draft: Text | None,
    pair: Pair,
    encoding: str,
    limit: int | None = None,
    tags: bool = False,
) -> TestSet:
    """A `draft` takes the place of the data's own."""
    dataset = opened(data, columns, pair, encoding, tags)
    found = replace(_gathered(_with_references(dataset), limit, tags), canaries=dataset.account.canaries)
    tell_of_skipped(dataset)
    if not any(segment.source for segment in found.segments):
        raise InputError(f"There is no segment in {dataset.name}: `mtloop data show` says how it was read.")
    scored = (" ".join([*one.references, one.draft or ""]) for one in found.segments)
    deque(_warning_of_lookalikes(scored, dataset.name, "Segment"), maxlen=0)
    if draft is not None:
        drafts = lines_for(found, draft, "draft", encoding)
        found = replace(found, segments=Spool(replace(one, draft=drafts[one.position]) for one in found.segments))
    found = replace(found, tokenized=dataset.account.tokenized)
    return _with_short_texts(found, dataset.name, name_of(data if draft is None else draft, "draft"))


def reference_sides(reference: References) -> dict[str, Text]:
    """Each reference under its role: reference, reference 2, and so on."""
    if not _holds_texts(reference):
        return {"reference": cast(Text, reference)}
    return {f"reference {number}" if number > 1 else "reference": text for number, text in enumerate(reference, 1)}


def _holds_texts(given: object) -> TypeGuard[Sequence[Text]]:
    return (
        isinstance(given, list | tuple)
        and bool(given)
        and all(isinstance(one, os.PathLike | Iterable) and not isinstance(one, str | bytes) for one in given)
    )


def names_of(data: Data | None, columns: Columns | None, **sides: References | None) -> dict[str, Any]:
    """The settings that say where the text is from. It must come as all of `sides`, or as `data`."""
    options = " and ".join(f"--{role}" for role in sides)
    if data is None:
        if missing := [role for role, text in sides.items() if text is None]:
            raise InputError(f"There is no {missing[0]}: give {options}, or --data.")
        if columns:
            raise InputError("--column names a column of --data: give that, or leave it out.")
        return {role: name_of(text, role) for role, text in sides.items()}
    if any(text is not None for text in sides.values()):
        raise InputError(f"--data stands in place of {options}: give one or the other.")
    return dict.fromkeys([*sides, "data"], name_of(data, "data")) | {"columns": column_roles(columns)}


def opened(
    data: Data, columns: Columns, pair: Pair, encoding: str, tags: bool = False, untranslated: bool = False
) -> Dataset:
    """`open_data` for arguments that come from a user's program, and may be of any type."""
    if is_frame(data):
        with as_file(data) as file:
            saved = open_data(file, pair, "utf-8", column_roles(columns), tags, untranslated)
            return Dataset("the DataFrame", saved.account, iter(list(saved.records)))
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"The data is {data!r:.40}: give a path, a test set's name or a DataFrame.")
    return open_data(data, pair, encoding, column_roles(columns), tags, untranslated)


def column_roles(columns: Columns | None, roles: Sequence[str] = ROLES) -> dict[str, str]:
    if isinstance(columns, Mapping):
        columns = [f"{role}={name}" for role, name in columns.items()]
    if not isinstance(columns, Sequence | None):
        raise InputError(f"The columns are {columns!r:.40}: give each role its column's name.")
    return parse_columns([columns] if isinstance(columns, str) else list(map(str, columns or ())), roles)


def open_data(
    name: str | os.PathLike[str],
    pair: Pair,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    tags: bool = False,
    untranslated: bool = False,
) -> Dataset:
    """A file may still be refused while its records are read, so read them to the end before relying on any.

    `tags` keeps inline codes, and `untranslated` the segments that lack a reference where others have one.
    """
    name, columns = os.fspath(name), _known_roles(columns or {})
    if os.path.isfile(name):
        file = DataFile(Path(name), pair, encoding, columns, tags=tags, untranslated=untranslated)
        if pair != pair.without_varieties():
            file.marked = _marked_sides(DataFile(file.path, pair, encoding, columns))
        return Dataset(name, file.account, checked(read_records(file, format_of(file.path)), file))
    if named := open_named(name, pair):
        if columns:
            raise InputError(f"{name} is a named set, whose columns are known: drop --column.")
        return replace(named, records=map(with_placeholders, named.records)) if tags else named
    if os.path.exists(name):
        raise InputError(f"{name} is a folder or a pipe: give the path of a saved file.")
    raise InputError(f"There is no file or named set {name}: check the path.")


def own_pair(
    name: str | os.PathLike[str], default: Pair, encoding: str = "utf-8", columns: Mapping[str, str] | None = None
) -> Pair:
    """The one pair that a file declares. If it declares none or several, the default."""
    file = DataFile(Path(name), default, encoding, _known_roles(columns or {}))
    if os.path.isfile(name):
        with suppress(InputError):  # `open_data` will say what is wrong
            for _ in islice(read_records(file, format_of(file.path)), _SEGMENTS_FOR_PAIR):
                pass
    return file.own_pair()


def _marked_sides(file: DataFile) -> tuple[bool, bool]:
    """For each side, whether the file has a tag with the variety that is asked for. It is read until that is known."""
    asked = tuple(bool(Tag.parse(tag).variety) for tag in file.wanted_tags)
    with suppress(InputError):  # the real reading will say what is wrong
        for number, _ in enumerate(read_records(file, format_of(file.path))):
            if number % _SEGMENTS_FOR_PAIR == 0 and file.marks() == asked:
                break
    return file.marks()


def parse_columns(options: Iterable[str] | None, roles: Sequence[str] = ROLES) -> dict[str, str]:
    columns: dict[str, str] = {}
    for option in options or ():
        role, _, name = (part.strip() for part in option.partition("="))
        if not name:
            raise InputError(f"--column {option} names no column: write ROLE=NAME, such as source=English.")
        if role.lower() in columns:
            raise InputError(f"--column names the {role} twice: leave one out.")
        columns[role.lower()] = name
    return _known_roles(columns, roles)


def _known_roles(columns: Mapping[str, str], roles: Sequence[str] = ROLES) -> dict[str, str]:
    for role in columns:
        if role not in roles:
            raise InputError(f"A column cannot have the role {role!r:.40}: the roles are {listed(roles)}.")
    return {role: str(name).strip() for role, name in columns.items()}


def tell_of_skipped(dataset: Dataset) -> None:
    for reason, (count, first) in dataset.account.skipped.items():
        log.warning("Skipped in %s: %s (%s, the first at %s).", dataset.name, reason, f"{count:,}", first)
    count, first = dataset.account.dropped_codes
    if count:
        log.warning(
            "Left out of the texts of %s: inline codes, such as tags and placeholders (%s, the first at %s).",
            dataset.name,
            f"{count:,}",
            first,
        )


def lines_for(found: TestSet, text: Text, role: str, encoding: str) -> list[str]:
    """A text that must have a line for each segment. It may have one for each canary too."""
    lines = without_canaries([line for (line,) in side_by_side({role: text}, encoding)], found.total, found.canaries)
    if len(lines) < found.total or any(lines[found.total :]):
        raise InputError(
            f"{name_of(text, role)} has {len(lines):,} lines, and the data {found.total:,} segments: "
            "give one line for each."
        )
    return found.with_placeholders(lines)


def side_by_side(sides: dict[str, Text], encoding: str) -> Iterator[tuple[str, ...]]:
    files = [(name_of(text, role), _lines(text, role, encoding)) for role, text in sides.items()]
    return aligned([(name, _warning_of_lookalikes(lines, name)) for name, lines in files])


def name_of(text: References | None, role: str) -> str:
    if _holds_texts(text) and all(isinstance(one, os.PathLike) for one in text):
        return " and ".join(name_of(one, role) for one in text)
    return os.fspath(text) if isinstance(text, str | os.PathLike) else f"the {role}"


def refuse_long(lines: Iterable[str], name: str) -> None:
    for number, line in enumerate(lines, 1):
        if is_too_long(line):
            raise InputError(f"Line {number} of {name} is over {MAX_WORDS:,} words: split it into sentences.")


def refuse_long_references(segments: Iterable[Segment], name: str) -> None:
    refuse_long((max(segment.references, key=is_too_long) for segment in segments), name)


def _lines(text: Text, role: str, encoding: str) -> Iterator[str]:
    if isinstance(text, str | os.PathLike):
        lines = read_lines(Path(text), encoding)
        for first in islice(lines, 1):
            if first.lower().startswith(_MARKUP):
                raise InputError(f"{text} holds markup, not one segment a line: give it as --data.")
            yield first
        yield from lines
        return
    # A table or a mapping would give its headings or keys, and a set has no order.
    if not isinstance(text, Iterable) or isinstance(text, Mapping | Set) or getattr(text, "ndim", 1) != 1:
        given = f"a {type(text).__name__}" if isinstance(text, Iterable) else f"{text!r:.40}"
        raise InputError(f"The {role} is {given}: give a path or a list of lines.")
    for number, line in enumerate(text, 1):
        if not isinstance(line, str):
            hint = ', with "" for an empty one' if hasattr(text, "fillna") else ""  # pandas reads those as NaN
            raise InputError(f"Line {number} of the {role} is {line!r:.40}: give one string for each segment{hint}.")
        yield str(line).strip()


def _warning_of_lookalikes(lines: Iterable[str], name: str, unit: str = "Line") -> Iterator[str]:
    """Once for each kind. Cleaning the text instead would make our scores differ from sacrebleu's on the same files."""
    decomposed = invisible = False
    for number, line in enumerate(lines, 1):
        yield line
        if not decomposed and (decomposed := not unicodedata.is_normalized("NFC", line)):
            log.warning(
                "%s %d of %s is not in Unicode's form NFC: letters that look alike may count as different.",
                *(unit, number, name),
            )
        if not invisible and (found := _invisible.search(line)):
            invisible = True
            log.warning(
                "%s %d of %s has an invisible character, U+%04X (%s): words that look alike may count as different.",
                *(unit, number, name, ord(found[0]), unicodedata.name(found[0]).lower()),
            )


def _gathered(records: Iterator[Record], limit: int | None, tags: bool) -> TestSet:
    """Files are checked to their ends, whatever the limit."""
    total, numberings = 0, {}

    def wanted() -> Iterator[Segment]:
        nonlocal total
        empty: list[Segment] = []  # those at the end are left out
        for position, record in enumerate(records):
            if has_text := record.source or record.reference or record.draft:
                total = position + 1
            if limit is None or position < limit:
                if tags and (record := with_placeholders(record)).numbering:
                    numberings[position] = record.numbering
                empty.append(segment_of(record, position))
                if has_text:
                    yield from empty
                    empty.clear()

    segments = Spool(wanted())
    return TestSet(segments, total, numberings=numberings if tags else None)


def segment_of(record: Record, position: int) -> Segment:
    others = tuple(filter(None, record.other_references))
    return Segment(position, record.source, record.reference or "", record.draft, record.document, others, record.terms)


def _with_references(dataset: Dataset) -> Iterator[Record]:
    for record in dataset.records:
        if record.reference is None:
            raise InputError(f"{dataset.name} has no references: {dataset.account.references_remedy}.")
        yield record


def _with_short_texts(found: TestSet, reference: str, draft: str) -> TestSet:
    """The arguments are what messages call those two."""
    refuse_long((segment.draft or "" for segment in found.segments), draft)
    refuse_long_references(found.segments, reference)
    return found


class Spool(Sequence[Segment]):
    """Segments in a temporary file. They are copied, as the original may be a pipe, or change during a run."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)  # with no flush, which a full disk would fail again
        self._ends = array("Q", [0])
        for segment in segments:
            self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(tuple(vars(segment).values()))))

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, at: int) -> Segment: ...

    @overload
    def __getitem__(self, at: slice) -> list[Segment]: ...

    def __getitem__(self, at: int | slice) -> Segment | list[Segment]:
        places = range(len(self))
        return [self._read(place) for place in places[at]] if isinstance(at, slice) else self._read(places[at])

    def _read(self, place: int) -> Segment:
        start, end = self._ends[place : place + 2]
        self._file.seek(start)
        return Segment(*pickle.loads(self._file.read(end - start)))
