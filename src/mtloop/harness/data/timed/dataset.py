"""Makes one set of measurements from many files: which times count, what is the same unit, and who is who."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from statistics import median

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.words import RAW, is_too_long
from mtloop.harness.data.dataset import DataFile, listed
from mtloop.harness.data.timed.files import TimedFile, TimedOptions, read_files
from mtloop.harness.data.timed.timing import SCRATCH, Timing

MAX_MS = 24 * 3_600_000
MAX_CONDITIONS = 100
MAX_PEOPLE = 2000  # each step of the mixed model's fit costs the cube of their number

# Far beyond the medians of the public studies, yet near enough to catch a unit that is 60 times off.
_LIKELY_WORDS_PER_HOUR = 20, 20_000
_FEWEST_FOR_A_PACE = 10
_TOO_LONG = "with a time of over 24 hours"
_ADDED = "Further visits of a person to a unit, whose times were added to the first"
_EXPORTED_AGAIN = "Units in two exports of one job, of which the longer time stands"
_RESPELLED = "Names that differ from another only in letter case, and were taken for it"
_SCRATCH_NAMES = {SCRATCH, "from scratch", "from-scratch", "from_scratch"}
# These mean the same, but only where no draft says otherwise. T is CRITT's.
_LIKELY_SCRATCH_NAMES = {"ht", "t", "human", "unaided", "none", "no mt", "no-mt", "no_mt", "nomt"}
_measured = attrgetter("person", "condition", "document", "draft", "final", "reference", "ms", "words", "keystrokes")
_CODE = re.compile(r"P[0-9]{2,4}")


@dataclass(frozen=True)
class TimedDataset:
    files: list[TimedFile]  # each with its account, and the timings that it gave
    timings: list[Timing]  # each has a time, words, a person and a condition
    tasks: dict[str, str]  # "scratch" or "post-edit", by condition in the order met
    merged: dict[str, int]  # how many, by what happened to them

    @property
    def pair(self) -> Pair:
        return self.files[0].file.pair

    @property
    def origin(self) -> str:
        return listed(dict.fromkeys(one.file.account.format for one in self.files))

    @property
    def people(self) -> list[str]:
        return sorted({str(one.person) for one in self.timings}, key=_natural)

    @property
    def left_out(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for one in self.files:
            counts.update({reason: count for reason, (count, _) in one.file.account.skipped.items()})
        return dict(counts)

    def warnings(self) -> list[str]:
        """What several files have in common is said once."""
        doubted: dict[str, list[DataFile]] = {}
        for one in self.files:
            for what in one.file.doubts:
                doubted.setdefault(what, []).append(one.file)
        found = []
        for what, (first, *others) in doubted.items():
            elsewhere = sum(other.doubts[what] for other in others)
            more = f" Other files have {elsewhere:,} more." if others else ""
            found.append(first.warning(what) + more)
        return [*found, *filter(None, map(_unlikely_pace, self.files))]

    def fingerprint(self) -> str:
        """Equal for the same measurements, whatever the files' names, formats and order."""
        rows = ((one.source or one.segment, *_measured(one)) for one in self.timings)
        digests = sorted(hashlib.sha256(json.dumps(row).encode()).digest() for row in rows)
        return hashlib.sha256(b"".join([str(self.pair).encode(), *digests])).hexdigest()


def load_timed(paths: Sequence[Path], options: TimedOptions) -> TimedDataset:
    files, merged = read_files(paths, options), Counter[str]()
    count_words = cache(RAW.source_words)  # many people have the same source
    for one in files:
        one.timings[:] = _measurements(one, count_words)
    _unify_names([timing for one in files for timing in one.timings], merged)
    _merge_units(files, merged)
    if not (timings := [timing for one in files for timing in one.timings]):
        why = listed(f"{count:,} {reason}" for reason, (count, _) in files[0].file.account.skipped.items())
        raise InputError(f"There is no time that counts in {files[0].file.path} (left out: {why}): check the file.")
    _check_numbers(timings, files[0].file.path)
    _number_sentences(files)
    if not options.keep_names:
        _give_codes(timings)
    return TimedDataset(files, timings, _settle_tasks(timings), dict(merged))


def _unlikely_pace(one: TimedFile) -> str | None:
    """A tool's own file has a known unit, but a table may be in another than it is read in."""
    paces = [3_600_000 * (row.words or 0) / (row.ms or 1) for row in one.timings if not row.running_total]
    slowest, fastest = _LIKELY_WORDS_PER_HOUR
    if len(paces) < _FEWEST_FOR_A_PACE or slowest <= (pace := median(paces)) <= fastest:
        return None
    return (
        f"The middle segment of {one.file.path} runs at {pace:,.0f} words an hour, which is unlikely for a person: "
        "check the unit of its times, and its column of words."
    )


def _measurements(one: TimedFile, count_words: Callable[[str], int]) -> Iterator[Timing]:
    for timing in one.timings:
        if timing.words is None and timing.source:
            timing.words = float(count_words(timing.source))
        if fault := _fault_of(timing):
            one.file.account.skip(fault, timing.place)
            continue
        if is_too_long(timing.draft or "") or is_too_long(timing.final or ""):
            one.file.doubt("texts too long to compare, whose times count and whose edits do not", timing.place)
            timing.draft, timing.final = None if timing.draft else timing.draft, None
        yield timing


def _fault_of(timing: Timing) -> str | None:
    if timing.ms is None:
        return "without a time"
    if timing.ms <= 0:
        return "with a negative time" if timing.ms else "with a time of 0"
    if timing.ms > MAX_MS:
        return _TOO_LONG
    return None if timing.words else "without source words"


def _unify_names(timings: Sequence[Timing], merged: Counter[str]) -> None:
    for role in ("person", "condition"):
        spellings: dict[str, str] = {}
        for timing in timings:
            name = getattr(timing, role)
            setattr(timing, role, first := spellings.setdefault(name.casefold(), name))
            if first != name:
                merged[_RESPELLED] += 1


def _merge_units(files: Sequence[TimedFile], merged: Counter[str]) -> None:
    """A person has one timing for a unit under a condition."""
    firsts: dict[tuple[object, ...], tuple[Timing, DataFile]] = {}
    seen: set[tuple[object, ...]] = set()
    for one in files:
        kept = []
        for timing in one.timings:
            identity = (timing.segment, timing.source) if timing.segment or timing.source else (timing.place,)
            unit = timing.person, timing.condition, timing.document, timing.words, *identity
            if (visit := (*unit, timing.ms, timing.final)) in seen:
                one.file.account.skip("repeating an earlier row exactly", timing.place)
            elif unit not in firsts or not (timing.segment or timing.source):
                firsts[unit] = timing, one.file
                kept.append(timing)
            else:
                first, its_file = firsts[unit]
                is_export = timing.running_total and its_file is not one.file
                (_keep_longer if is_export else _add_visit)(first, timing)
                merged[_EXPORTED_AGAIN if is_export else _ADDED] += 1
            seen.add(visit)
        one.timings[:] = kept
    for one in files:
        for timing in filter(_fault_of, one.timings):
            one.file.account.skip(_TOO_LONG, timing.place)
        one.timings[:] = [timing for timing in one.timings if not _fault_of(timing)]


def _keep_longer(first: Timing, again: Timing) -> None:
    if (again.ms or 0) > (first.ms or 0):
        first.ms, first.final, first.keystrokes = again.ms, again.final, again.keystrokes


def _add_visit(first: Timing, again: Timing) -> None:
    first.ms, first.final = (first.ms or 0) + (again.ms or 0), again.final or first.final
    first.keystrokes = (
        None if first.keystrokes is None or again.keystrokes is None else first.keystrokes + again.keystrokes
    )


def _check_numbers(timings: Sequence[Timing], path: Path) -> None:
    for role, most in (("condition", MAX_CONDITIONS), ("person", MAX_PEOPLE)):
        if (count := len({getattr(one, role) for one in timings})) > most:
            raise InputError(
                f"The import of {path} has {count:,} names as the {role}, and may have {most:,}: "
                f"check which column is the {role}."
            )


def _number_sentences(files: Sequence[TimedFile]) -> None:
    """A sentence is known by its source, or else by its document and id. A person's second copy of it is another."""
    numbers: dict[tuple[object, ...], int] = {}
    copies: Counter[tuple[object, ...]] = Counter()
    lengths: dict[tuple[object, ...], float | None] = {}
    for one in files:
        if any(not timing.source and not timing.segment for timing in one.timings):
            one.file.account.notes.append(
                "Rows with neither source nor segment are each taken for a sentence that nobody else had."
            )
        for timing in one.timings:
            known = (timing.source,) if timing.source else (timing.document, timing.segment or len(numbers))
            if not timing.source and lengths.setdefault(known, timing.words) != timing.words:
                one.file.doubt("segments with the id of an earlier one but another number of words", timing.place)
            copies[timing.person, timing.condition, known] += 1
            timing.sentence = numbers.setdefault((known, copies[timing.person, timing.condition, known]), len(numbers))


def _give_codes(timings: Sequence[Timing]) -> None:
    """In the order of the names, so that the same people get the same codes. Names that are codes already stay."""
    names = sorted({str(one.person) for one in timings}, key=_natural)
    if not all(map(_CODE.fullmatch, names)):
        codes = {name: f"P{number:02}" for number, name in enumerate(names, 1)}
        for timing in timings:
            timing.person = codes[str(timing.person)]


def _natural(name: str) -> list[str]:
    """T2 comes before T10."""
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name]


def _settle_tasks(timings: Sequence[Timing]) -> dict[str, str]:
    """From scratch, each draft becomes empty. A column of drafts that is empty throughout says nothing."""
    drafted = {one.condition for one in timings if one.draft}
    unknown = {one.condition for one in timings if one.draft is None or not drafted}
    tasks = {}
    for name in dict.fromkeys(str(one.condition) for one in timings):
        undrafted = name not in drafted and (name not in unknown or name.lower() in _LIKELY_SCRATCH_NAMES)
        tasks[name] = SCRATCH if undrafted or name.lower() in _SCRATCH_NAMES else "post-edit"
    for timing in timings:
        if tasks[str(timing.condition)] == SCRATCH:
            timing.draft = ""
        elif not drafted:
            timing.draft = None
    return tasks
