"""Finds timed files and reads each by its format. Every timing leaves here with a person and a condition."""

import hashlib
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import DataFile, check_texts
from mtloop.harness.data.formats.registry import FORMATS, format_of
from mtloop.harness.data.lines import opened
from mtloop.harness.data.timed import pet, phrase, tables
from mtloop.harness.data.timed.labels import JoinedTable, NamePattern, stem_of
from mtloop.harness.data.timed.timing import SCRATCH, NotTimedError, Timing

ROLES = (*tables.ROLES, "sheet")
MAX_FILES = 10_000
MAX_NAME_CHARACTERS = 200

_SUFFIXES = (".mxliff", ".per", ".sg", ".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")  # read from a folder
_READERS = {"xliff": phrase.read, "pet": pet.read}
_USUAL_PAIR = Pair("en", "de")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TimedOptions:
    pair: str | None = None  # by default the first file's own
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    name_pattern: str | None = None
    join: Path | None = None
    keep_names: bool = False


@dataclass(frozen=True)
class TimedFile:
    file: DataFile
    timings: list[Timing]


def read_files(given: Sequence[Path], options: TimedOptions) -> list[TimedFile]:
    """A folder stands for the timed files in it. A copy of an earlier file is left out."""
    paths = _found(given, options.join)
    paths = _without_copies(paths) if len(paths) > 1 else paths
    pattern = NamePattern(options.name_pattern) if options.name_pattern is not None else None
    first = _read_first(paths[0], options)
    pair = first.file.pair
    if options.pair is None and not first.file.declared:
        first.file.account.notes.append(f"It names no languages, so the pair is {pair} unless --pair says otherwise.")
    joined = options.join and JoinedTable(DataFile(options.join, pair, options.encoding, {}), _SUFFIXES)
    files = [first, *(_read(DataFile(path, pair, options.encoding, options.columns)) for path in paths[1:])]
    if options.columns and all(format_of(path) in _READERS for path in paths):
        raise InputError(f"{paths[0]} is {first.file.account.format}, which has no columns: drop --column.")
    stems = Counter(map(stem_of, paths))
    for one in files:
        path, stem = one.file.path, stem_of(one.file.path)
        if pattern:
            pattern.apply(one.timings, path)
        _name_people(one, stem if stems[stem] == 1 else f"{path.absolute().parent.name}/{stem}")
        if joined:
            joined.apply([timing for timing in one.timings if timing.ms], path)
        _name_conditions(one)
    return files


def _found(given: Sequence[Path], join: Path | None) -> list[Path]:
    paths = []
    for path in given:
        if not path.is_dir():
            paths.append(path)
        elif inside := [one for one in sorted(path.rglob("*")) if _is_timed_name(one, path) and one.is_file()]:
            paths += inside
        else:
            raise NotTimedError(f"The folder {path} has no MXLIFF, .per or table: give a folder with some.")
    if len(paths) > MAX_FILES:
        raise InputError(f"There are {len(paths):,} files: import at most {MAX_FILES:,} at once.")
    if not (paths := [path for path in paths if not join or path.resolve() != join.resolve()]):
        raise InputError("There is no file to import: give one or more.")
    return paths


def _is_timed_name(path: Path, folder: Path) -> bool:
    """Hidden files, and those that Excel and macOS leave beside real ones, are not."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    return not hidden and path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def _without_copies(paths: Sequence[Path]) -> list[Path]:
    by_content: dict[bytes, Path] = {}
    for path in paths:
        with opened(path) as file:
            content = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
        if content in by_content:
            log.warning("%s is the same as %s, and is read once.", path, by_content[content])
        by_content.setdefault(content, path)
    return list(by_content.values())


def _read_first(path: Path, options: TimedOptions) -> TimedFile:
    file = DataFile(path, Pair.parse(options.pair) if options.pair else _USUAL_PAIR, options.encoding, options.columns)
    try:
        return _read(file)
    except InputError:
        if options.pair or file.own_pair() == file.pair:
            raise
    return _read(DataFile(path, file.own_pair(), options.encoding, options.columns))


def _read(file: DataFile) -> TimedFile:
    form = format_of(file.path)
    if form not in _READERS and not FORMATS[form].read_table:
        raise NotTimedError(
            f"{file.path} is {FORMATS[form].title}, which holds no times: give Phrase MXLIFF, PET's .per or a table."
        )
    timings = _READERS[form](file) if form in _READERS else tables.read(file, form)
    if file.marks() != file.marked and any(file.marks()):  # so a plain pt no longer does for pt-BR
        return _read(DataFile(file.path, file.pair, file.encoding, file.columns, marked=file.marks()))
    if not timings and file.declared and not any(map(file.fits, file.pairs())):
        raise file.other_languages()
    if not timings:
        raise InputError(f"{file.path} has no segments: give a file with some.")
    for one in timings:
        texts = one.person, one.condition, one.document, one.segment, one.source, one.draft, one.final, one.reference
        check_texts(texts, file.path, one.place)
    return TimedFile(file, timings)


def _name_people(one: TimedFile, by_file: str) -> None:
    file, named = one.file, {timing.person for timing in one.timings} - {None}
    if not named:
        file.account.notes.append("It names no person, so it is taken for one person's work.")
    # A tool may leave unsigned what its only user did not change.
    fallback = by_file if not named else named.pop() if len(named) == 1 else ""
    for timing in one.timings:
        timing.person = _name(fallback if timing.person is None else timing.person, "person", timing, file)


def _name_conditions(one: TimedFile) -> None:
    file = one.file
    if any(timing.condition is None and timing.ms for timing in one.timings):
        file.account.notes.append(
            "It names no condition: give one with --column condition=NAME, --name-pattern or --join."
        )
    for timing in one.timings:
        if timing.condition is None:
            timing.condition = "all" if timing.draft is None else "post-edit" if timing.draft else SCRATCH
        timing.condition = _name(timing.condition, "condition", timing, file)
    drafted = {timing.condition for timing in one.timings if timing.draft}
    for timing in one.timings:
        if timing.ms and timing.draft == "" and timing.condition in drafted:
            file.doubt("times without a draft, which count for a condition that has drafts", timing.place)


def _name(written: str | None, role: str, timing: Timing, file: DataFile) -> str:
    name = " ".join((written or "").split())
    if not name and timing.ms:
        raise InputError(f"There is a time but no {role} at {timing.place} of {file.path}: fill it in.")
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(
            f"The {role} at {timing.place} of {file.path} has over {MAX_NAME_CHARACTERS} characters: "
            f"check which column is the {role}."
        )
    return name
