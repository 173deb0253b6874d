"""Reads a study file and its texts, cuts the texts into blocks, and finds all the file's mistakes in one go."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.config import read_toml
from mtloop.harness.data.dataset import Address, Record, with_placeholders
from mtloop.harness.data.testset import Text, opened, segment_of, side_by_side, tell_of_skipped
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.studies.design.design import (
    MAX_DOCUMENT_SEGMENTS,
    MAX_SEGMENT_CHARACTERS,
    MAX_SEGMENTS,
    Condition,
    Design,
    Original,
    Practice,
    Question,
    StudyFile,
    TextFiles,
)

_TABLES: dict[str, type[BaseModel]] = {
    "texts": TextFiles,
    "conditions": Condition,
    "practice": Practice,
    "questions": Question,
}
_OPTION = re.compile(r"--(encoding|column|pair|data)\b")  # the readers name options, and a study has keys instead

_Entry = TypeVar("_Entry", bound=BaseModel)
_Mistake = tuple[str, str]  # a key, and what is wrong with it


def read_study(file: Path) -> tuple[Design, list[Segment]]:
    written = read_toml(file, "study")
    texts = _Texts(str(written.get("pair", StudyFile.model_fields["pair"].default)), written.get("tags") == "keep")
    mistakes = [*_wrong_keys(written), *_unread_texts(written, file.parent, texts), *_misfits(written, texts)]
    if mistakes:
        listed = "; ".join(f"{key}: {message.rstrip('.')}" for key, message in mistakes)
        raise InputError(f"{file} has {len(mistakes)} mistake{'s' * (len(mistakes) > 1)}. {listed}.")
    names = [condition.name for condition in StudyFile.model_validate(written).conditions]
    found = {"blocks": texts.blocks, "documents": texts.documents, "originals": texts.originals}
    return Design.of(**written, source=str(file), systems=names, **found), texts.segments


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class _Texts:
    """Lines are numbered through all the texts. A line with no source keeps its number, and is given to nobody."""

    pair: str
    keeps_tags: bool
    segments: list[Segment] = field(default_factory=list)
    blocks: list[tuple[int, ...]] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    originals: list[Original] = field(default_factory=list)
    with_drafts: set[str] = field(default_factory=set)  # the texts that have a draft for every segment

    def add(self, files: TextFiles, folder: Path) -> None:
        read: list[Segment] = []
        addresses: list[Address] = []
        for number, record in enumerate(self._records(files, folder), 1):
            if len(self.segments) + number > MAX_SEGMENTS:
                raise InputError(f"a study takes at most {MAX_SEGMENTS:,} lines")
            if (
                max(len(line or "") for line in (record.source, record.reference, record.draft))
                > MAX_SEGMENT_CHARACTERS
            ):
                raise InputError(f"line {number} is over {MAX_SEGMENT_CHARACTERS:,} characters, so split it")
            read.append(segment_of(record, len(self.segments) + len(read)))
            addresses += [record.address] if record.address else []
        while read and not read[-1].source:
            read.pop()
        if not read:
            raise InputError(f"there is no text in {files.name}")
        if all(segment.draft is not None for segment in read):
            self.with_drafts.add(files.name)
        if addresses and self.keeps_tags:
            path = (folder / Path(files.name).expanduser()).resolve()
            self.originals.append(
                Original(
                    path=str(path),
                    sha256=sha256_of(path),
                    first=len(self.segments),
                    addresses=tuple(addresses[: len(read)]),
                )
            )
        self.segments += read
        earlier = len(self.blocks)
        for _, document in groupby((one for one in read if one.source), lambda one: files.block_size or one.document):
            given = [segment.position for segment in document]
            size = files.block_size or len(given)
            self.blocks += [tuple(given[start : start + size]) for start in range(0, len(given), size)]
        if files.show == "document":
            if max(map(len, self.blocks[earlier:])) > MAX_DOCUMENT_SEGMENTS:
                raise InputError(
                    f"a document may show {MAX_DOCUMENT_SEGMENTS} segments, so give a block_size up to that"
                )
            self.documents += range(earlier, len(self.blocks))

    def _records(self, files: TextFiles, folder: Path) -> Iterator[Record]:
        if files.data:
            path = folder / Path(files.data).expanduser()
            data, pair = path if path.exists() else files.data, Pair.parse(self.pair)
            dataset = opened(data, files.columns, pair, files.encoding, self.keeps_tags, untranslated=self.keeps_tags)
            yield from dataset.records
            tell_of_skipped(dataset)
            return
        named = files.model_dump(include={"source", "reference", "draft"}, exclude_none=True)
        sides: dict[str, Text] = {role: folder / Path(name).expanduser() for role, name in named.items()}
        for lines in side_by_side(sides, files.encoding):
            line = dict(zip(sides, lines, strict=True))
            record = Record(line["source"], line.get("reference"), line.get("draft"))
            yield with_placeholders(record) if self.keeps_tags else record


def _wrong_keys(written: Json) -> Iterator[_Mistake]:
    try:
        StudyFile.model_validate(written)
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] == "too_short" and fault["input"]:  # pydantic counts only the entries that were right
                continue
            key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])[1:]
            message = fault["msg"].removeprefix("Value error, ").replace("Input", "it").replace("String", "it")
            plain = {
                "missing": "it is missing",
                "extra_forbidden": _home_of(str(fault["loc"][-1]) if fault["loc"] else ""),
                "too_short": "it is empty",
                "tuple_type": f"write each entry under [[{key}]]" if key in _TABLES else "it should be a list",
            }
            yield key, plain.get(fault["type"], message)


def _home_of(key: str) -> str:
    """In TOML, a key that is added at the end of the file falls into the last entry."""
    homes = [f"under [[{table}]]" for table, kind in _TABLES.items() if key in kind.model_fields]
    homes += ["at the top of the file, before the first [[…]]"] * (key in StudyFile.model_fields)
    return f"it belongs {' or '.join(homes)}" if homes else "there is no such key"


def _sound_entries(written: Json, table: str, kind: type[_Entry]) -> dict[str, _Entry]:
    sound = {}
    for number, entry in enumerate(_entries(written, table), 1):
        with suppress(ValidationError):  # reported with the other wrong keys
            sound[f"{table}[{number}]"] = kind.model_validate(entry)
    return sound


def _entries(written: Json, table: str) -> list[Any]:
    return entries if isinstance(entries := written.get(table), list) else []


def _unread_texts(written: Json, folder: Path, texts: _Texts) -> Iterator[_Mistake]:
    unread = len(_entries(written, "texts"))
    for key, files in _sound_entries(written, "texts", TextFiles).items():
        try:
            texts.add(files, folder)
            unread -= 1
        except InputError as error:
            yield key, _OPTION.sub(r"the key \1", str(error)).replace("the key column", "the key columns:")
    if not unread and 0 < len(texts.blocks) < (conditions := len(_entries(written, "conditions"))):
        yield "texts", f"{conditions} conditions need as many blocks, not {len(texts.blocks)}, so lower block_size"


def _misfits(written: Json, read: _Texts) -> Iterator[_Mistake]:
    conditions = _sound_entries(written, "conditions", Condition)
    yield from _repeated({f"{key}.name": condition.name for key, condition in conditions.items()})
    yield from _repeated({f"{key}.id": one.id for key, one in _sound_entries(written, "questions", Question).items()})
    yield from _repeated(
        {f"{key}.source": one.name for key, one in _sound_entries(written, "texts", TextFiles).items()}
    )
    needs_drafts = False
    for key, condition in conditions.items():
        try:
            uses = NamedSystem.parse(condition.system).uses if condition.system else "source"
        except InputError as error:
            yield f"{key}.system", str(error)
            continue
        needs_drafts |= uses == "draft"
        if condition.task in ("interactive", "complete") and uses in ("source", "draft"):
            yield f"{key}.system", f"{condition.system} takes no template, so its task can only be post-edit"
    if needs_drafts:
        texts, practice = _sound_entries(written, "texts", TextFiles), _sound_entries(written, "practice", Practice)
        lacking = [key for key, entry in texts.items() if not entry.draft and entry.name not in read.with_drafts]
        for key in [*lacking, *(key for key, entry in practice.items() if not entry.draft)]:
            yield f"{key}.draft", "it is missing, and a condition works on drafts"


def _repeated(values: dict[str, str]) -> Iterator[_Mistake]:
    seen: Counter[str] = Counter()
    for key, value in values.items():
        if seen[value]:
            yield key, f"{value} is used twice"
        seen[value] += 1
