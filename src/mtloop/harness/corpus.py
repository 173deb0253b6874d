"""The segments of an experiment."""

import hashlib
import json
import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtloop.harness.errors import InputError
from mtloop.harness.lines import aligned, read_lines

log = logging.getLogger(__name__)

# TER's search for shifts takes minutes on longer texts.
MAX_DRAFT_WORDS = 1000

Text = str | os.PathLike[str] | Sequence[str]  # a file's path, or its lines


@dataclass(frozen=True)
class Segment:
    position: int  # its line, from 0
    source: str
    reference: str  # empty in a study that has none
    draft: str | None = None


def read_segments(
    source: Text, reference: Text, draft: Text | None, encoding: str, limit: int | None = None
) -> list[Segment]:
    """The files are checked to their ends, whatever the limit."""
    sides = {"source": source, "reference": reference} | ({} if draft is None else {"draft": draft})
    rows = enumerate(side_by_side(sides, encoding))
    segments = [Segment(position, *row) for position, row in rows if limit is None or position < limit]
    while segments and not (segments[-1].source or segments[-1].reference or segments[-1].draft):
        segments.pop()
    if not any(segment.source for segment in segments):
        raise InputError(f"There is no text in {name_of(source, 'source')}: give one sentence a line.")
    if draft is not None:
        refuse_long((segment.draft or "" for segment in segments), name_of(draft, "draft"))
    return segments


def side_by_side(sides: dict[str, Text], encoding: str) -> Iterator[tuple[str, ...]]:
    files = [(name_of(text, role), _lines(text, role, encoding)) for role, text in sides.items()]
    return aligned([(name, _warning_if_decomposed(lines, name)) for name, lines in files])


def name_of(text: Text, role: str) -> str:
    return os.fspath(text) if isinstance(text, str | os.PathLike) else f"the {role}"


def refuse_long(lines: Iterable[str], name: str) -> None:
    for number, line in enumerate(lines, 1):
        if len(line.split()) > MAX_DRAFT_WORDS:
            raise InputError(f"Line {number} of {name} is over {MAX_DRAFT_WORDS:,} words: split it into sentences.")


def data_hash(segments: Iterable[Segment]) -> str:
    digest = hashlib.sha256()
    for segment in segments:
        digest.update(json.dumps([segment.source, segment.reference, segment.draft]).encode())
    return digest.hexdigest()


def _lines(text: Text, role: str, encoding: str) -> Iterator[str]:
    if isinstance(text, str | os.PathLike):
        yield from read_lines(Path(text), encoding)
        return
    if not isinstance(text, Iterable):
        raise InputError(f"The {role} is {text!r:.40}: give a path or a list of lines.")
    for number, line in enumerate(text, 1):
        if not isinstance(line, str):
            raise InputError(f"Line {number} of the {role} is {line!r:.40}: give one string for each segment.")
        yield line.strip()


def _warning_if_decomposed(lines: Iterator[str], name: str) -> Iterator[str]:
    """Normalizing instead would make our scores differ from sacrebleu's on the same files."""
    for number, line in enumerate(lines, 1):
        yield line
        if not unicodedata.is_normalized("NFC", line):
            log.warning(
                "Line %d of %s is not in Unicode's form NFC: letters that look alike may count as different.",
                number,
                name,
            )
            break
    yield from lines
