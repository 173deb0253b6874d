"""Translations that were made elsewhere: finding their files, naming them, and answering with their lines."""

import glob
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, standard_code
from mtloop.harness.core.protocol import UNTIMED, Request, Response, expect_segments
from mtloop.harness.data import testset
from mtloop.harness.data.columns import parse_heading
from mtloop.harness.data.dataset import check_texts, without_canaries
from mtloop.harness.data.formats import jsonl
from mtloop.harness.data.language_tags import language_of
from mtloop.harness.data.table import TableFile
from mtloop.harness.data.testset import TestSet, Text, name_of, refuse_long, side_by_side

File = str | os.PathLike[str]
Outputs = File | Iterable[File] | Mapping[str, Text]  # a DataFrame, with a column for each system, is taken too

MAX_SYSTEMS = 200  # the tests of all pairs grow with its square
_SHORTEST_TRIMMED = 3  # letters; Online-A and Online-B do not become A and B
_JSON_LINES = re.compile(r"(?i)\.(jsonl|ndjson)(\.gz)?$")
_MOST_NAMED = 5  # files, in a message

log = logging.getLogger(__name__)


class Lines:
    """A system that answers each segment with the line of that number."""

    uses = "source"

    def __init__(self, text: Text, encoding: str = "utf-8", role: str = "outputs", pair: Pair | None = None) -> None:
        self.place = name_of(text, role)
        text = translations_in(text, pair, encoding) if pair else text
        self.lines = [line for (line,) in side_by_side({role: text}, encoding)]
        refuse_long(self.lines, self.place)
        self.provenance = {"sha256": hashlib.sha256("\n".join(self.lines).rstrip().encode()).hexdigest()}

    def drop_canaries(self, total: int, canaries: Sequence[int]) -> None:
        self.lines = without_canaries(self.lines, total, canaries)

    def expect_segments(self, used: int, total: int) -> None:
        """A line too many or too few would shift every score after it."""
        written = next((at for at in range(len(self.lines), 0, -1) if self.lines[at - 1]), 0)
        if not any(written <= count <= len(self.lines) for count in (used, total)):
            raise _wrong_length([self], total)

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._line(request.segment or "") for request in requests]

    def _line(self, segment: str) -> Response:
        if segment.isdecimal() and int(segment) < len(self.lines):
            return Response(self.lines[int(segment)], {UNTIMED: True})
        return Response(error=f"{self.place} has no line for this request: it answers the segments of a test set.")


class Output(NamedTuple):
    name: str
    text: Text

    def as_system(self, encoding: str) -> str | None:
        """How --system would name it. None for lines in memory."""
        if not isinstance(self.text, str | os.PathLike):
            return None
        options = {"file": os.fspath(self.text), "name": self.name}
        options |= {} if encoding == "utf-8" else {"encoding": encoding}
        return "outputs:" + ",".join(f"{key}={_quoted(value)}" for key, value in options.items())


def find_outputs(given: Outputs | None, inputs: Iterable[object] = ()) -> list[Output]:
    """`inputs` are the test set's own files, which a pattern such as *.de may match too."""
    if given is None:
        return []
    found = _by_name(given) if hasattr(given, "items") and getattr(given, "ndim", 2) == 2 else _by_file(given, inputs)
    if len(found) > MAX_SYSTEMS:
        raise InputError(f"There are {len(found):,} outputs, and at most {MAX_SYSTEMS} can be compared: give fewer.")
    seen: dict[str, Output] = {}
    for one in found:
        if not one.name.strip():
            raise InputError("An output has an empty name: give each a name.")
        if (first := seen.setdefault(one.name, one)) is not one:
            if not (isinstance(first.text, Path) and isinstance(one.text, Path)):
                raise InputError(f"Two outputs are named {one.name}: rename one.")
            raise InputError(
                f"{first.text} and {one.text} are both named {one.name}: rename one, or give it as --outputs NAME=FILE."
            )
    return found


def read_outputs(outputs: Sequence[Output], encoding: str, data: TestSet, pair: Pair) -> list[Lines]:
    """All that have the wrong length are named at once."""
    with _each_warning_once() as others:
        systems = [Lines(_expanded(one.text), encoding, f"output {one.name}", pair) for one in outputs]
    wrong = []
    for system in systems:
        try:
            expect_segments(system, *data.extent)
        except InputError:
            wrong.append(system)
    if wrong:
        raise _wrong_length(wrong, data.total)
    if others:
        log.warning("Other outputs have such characters too (%d more warnings).", len(others))
    return systems


def translations_in(text: Text, pair: Pair, encoding: str) -> Text:
    """Those of a file of JSON Lines, as shared tasks hand in their outputs. Any other text stays as it is."""
    if not isinstance(text, str | os.PathLike) or not _JSON_LINES.search(os.fspath(text)):
        return text
    wanted, lines = (standard_code(pair.source), standard_code(pair.target)), []
    with jsonl.read_table(TableFile(Path(text), encoding, len)) as table:
        for row in table.rows:
            headings = [parse_heading(key, wanted) for key in row.keys]
            found = [at for at, one in enumerate(headings) if one.role == "draft"]
            found = found or [at for at, key in enumerate(row.keys) if key.lower() in ("text", "translation")]
            found = found or [at for at, one in enumerate(headings) if language_of(one.language) == wanted[1]]
            if len(found) != 1 or not isinstance(line := row.values[found[0]], str):
                raise InputError(
                    f"Cannot tell the translation at {table.place(row)} of {text}: "
                    f'give it as text, under the key "{pair.target}" or "hypothesis".'
                )
            lines.append(line)
    check_texts(lines, Path(text), "one of its lines")
    return lines


@contextmanager
def _each_warning_once() -> Iterator[list[logging.LogRecord]]:
    """Most outputs copy the source's odd characters. Gives the warnings that were held back."""
    seen: dict[object, logging.LogRecord] = {}
    held: list[logging.LogRecord] = []

    def is_first(record: logging.LogRecord) -> bool:
        if seen.setdefault(record.msg, record) is not record:
            held.append(record)
        return seen[record.msg] is record

    testset.log.addFilter(is_first)
    try:
        yield held
    finally:
        testset.log.removeFilter(is_first)


def short_names(files: Sequence[Path]) -> list[str]:
    """The files' names, less the parts at either end that all of them share."""
    names = [re.sub(r"(?i)(?<=.)(\.txt|\.jsonl)?(\.gz)?$", "", file.name) for file in files]
    if len(set(names)) < 2:
        return [re.sub(r"(?<=.)\.[A-Za-z]{2,3}$", "", name) for name in names]
    names = _trimmed(names, r"(?<!\d)\.|\.(?!\d)")  # the dot of gpt-3.5 parts nothing
    shorter = _trimmed(names, r"[-_ ]")
    return shorter if all(len(name) >= _SHORTEST_TRIMMED and name[0].isalpha() for name in shorter) else names


def _trimmed(names: Sequence[str], separator: str) -> list[str]:
    split = [re.split(f"({separator})", name) for name in names]
    for end, rest in ((slice(-2, None), slice(-2)), (slice(2), slice(2, None))):
        while all(len(parts) > 2 and parts[end] == split[0][end] and any(parts[rest]) for parts in split):
            split = [parts[rest] for parts in split]
    return ["".join(parts) for parts in split]


def _by_name(given: Any) -> list[Output]:
    return [Output(str(name), text) for name, text in given.items()]


def _by_file(given: Any, inputs: Iterable[object]) -> list[Output]:
    listed = [given] if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable) else list(given)
    if getattr(given, "ndim", None) == 1 and not all(isinstance(one, os.PathLike) for one in listed):  # a Series
        return [Output(str(getattr(given, "name", None) or "output"), given)]
    if not all(isinstance(one, str | os.PathLike) for one in listed):
        raise InputError('The outputs are not files: give files, or name each list of lines, as in {"a": lines}.')
    own = {os.path.realpath(one) for one in inputs if isinstance(one, str | os.PathLike)}
    files = list(dict.fromkeys(match for one in listed for match in _matches(os.fspath(one), own)))
    made = iter(short_names([file for name, file in files if not name]))
    return [Output(name or next(made), file) for name, file in files]


def _matches(given: str, own: set[str]) -> Iterator[tuple[str, Path]]:
    """Each with the name that the user gave it, if any. A file of just that name wins over a pattern."""
    name, _, rest = given.partition("=")
    if not rest or os.sep in name or os.path.exists(given) or glob.glob(given):
        name, rest = "", given
    if os.path.isdir(path := os.path.expanduser(rest)):
        raise InputError(f"{rest} is a folder: give its files of outputs, as in --outputs '{os.path.join(rest, '*')}'.")
    if os.path.exists(path):
        if os.path.realpath(path) in own:
            log.warning("%s is part of the test set, and is ranked as an output too.", rest)
        yield name.strip(), Path(path)
        return
    matched = sorted(filter(os.path.isfile, glob.glob(path, recursive=True)))
    if not (others := [one for one in matched if os.path.realpath(one) not in own]):
        but = " but the test set's own" if matched else ""
        is_text = " " in rest and os.sep not in rest  # a list of lines, taken for paths
        remedy = "check the path" + ', or name a list of lines, as in {"a": lines}' * is_text
        raise InputError(f"No file{but} matches the outputs {rest:.200}: {remedy}.")
    if left_out := [one for one in matched if one not in others]:
        log.info("Not ranked, as part of the test set: %s.", ", ".join(left_out))
    yield from ((name.strip(), Path(one)) for one in others)


def _expanded(text: Text) -> Text:
    return os.path.expanduser(text) if isinstance(text, str | os.PathLike) else text


def _quoted(value: str) -> str:
    return value if re.fullmatch(r'[^,"\s]+', value) else '"' + value.replace('"', '""') + '"'


def _wrong_length(wrong: Sequence[Lines], total: int) -> InputError:
    counts = [(one.place, len(one.lines)) for one in wrong[:_MOST_NAMED]]
    told = ", ".join(f"{place} has {count:,} line{'s' * (count != 1)}" for place, count in counts)
    told += f", {len(wrong) - _MOST_NAMED} more outputs do not fit either" * (len(wrong) > _MOST_NAMED)
    told = told if os.path.exists(wrong[0].place) else told[0].upper() + told[1:]
    return InputError(f"{told}, and the data {total:,} segments: give one line for each.")
