"""Segments, and the line-aligned texts that they come from."""

import hashlib
import json
import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mtloop.harness.errors import InputError
from mtloop.harness.lines import aligned, read_lines

log = logging.getLogger(__name__)

# TER's search for shifts takes minutes on longer texts.
MAX_DRAFT_WORDS = 1000
_MARKUP = ("<?xml ", "<srcset ", "<refset ", "<tstset ", "<tmx ", "<xliff ")

Text = str | os.PathLike[str] | Sequence[str]  # a file's path, or its lines


@dataclass(frozen=True)
class Segment:
    position: int  # its line, from 0
    source: str
    reference: str  # empty in a study that has none
    draft: str | None = None
    document: str | None = None
    other_references: tuple[str, ...] = ()  # they count in BLEU, chrF and TER; editors work towards `reference`

    @property
    def references(self) -> tuple[str, ...]:
        return self.reference, *self.other_references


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
        digest.update(
            json.dumps([segment.source, segment.reference, segment.draft, *segment.other_references]).encode()
        )
    return digest.hexdigest()


def _lines(text: Text, role: str, encoding: str) -> Iterator[str]:
    if isinstance(text, str | os.PathLike):
        lines = read_lines(Path(text), encoding)
        for first in islice(lines, 1):
            if first.lower().startswith(_MARKUP):
                raise InputError(f"{text} holds markup, not one segment a line: give it as --data.")
            yield first
        yield from lines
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
