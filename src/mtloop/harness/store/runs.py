"""Runs, their arms and their dialogues: the records, and how they are written and read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby, islice
from types import MappingProxyType
from typing import Any, Self, TypedDict

import sqlalchemy as sa

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Fields, Json
from mtloop.harness.core.protocol import Round, Uses
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WORD_RULES, WordRule
from mtloop.harness.measures.measure import Facts
from mtloop.harness.store.database import Database, Location
from mtloop.harness.store.schema import arms, dialogues, measures, reports, rounds, runs, segments

_SEGMENTS_AT_ONCE = 1000
_DIALOGUES_AT_ONCE = 500

WITH_CONTEXT = "context "  # begins the group of an arm of `complete`


class RunSettings(Fields):
    """What is read back of a run's settings. Each experiment stores those that it has, and may store more."""

    experiment: str
    pair: str
    source: str
    systems: Sequence[str] = ()
    named: Sequence[str | None] = ()  # each system as it was named, options and all; None for an object
    reference: str | None = None
    draft: str | None = None
    tokenized: bool = False
    tags: str = "drop"
    seed: int = 0
    batch: int = 1
    device: str = "auto"
    precision: str = "fp32"
    shortlist: str | None = None
    glossary: str | None = None
    memory: str | None = None
    context: int = 0
    learn: bool = False
    columns: Mapping[str, str] = MappingProxyType({})
    cost: str = "paper"
    effort: Json | None = None
    latency: float | None = None  # seconds
    editor: str = "oracle"
    editor_provenance: Mapping[str, Any] = MappingProxyType({})
    rounds: int | str | None = None
    keep: str | None = None
    from_run: int | None = None  # whose templates were replayed
    title: str | None = None  # of a study
    origin: str | None = None  # the tool that wrote imported logs
    editors: Sequence[str] = ()  # the people in them
    files: Sequence[str] = ()  # their files

    @property
    def offers_terms(self) -> bool:
        return self.glossary is not None or "terms" in self.columns

    @property
    def offers_matches(self) -> bool:
        return self.memory is not None or self.learn


class Choice(TypedDict):
    """How a ranking chose its ways of working. The last two lists have an entry for each system."""

    slice: list[int]  # the segments that they were tried on, from 1
    editors: list[str]
    trials: list[dict[str, float]]  # for each way that was tried, its forecast seconds per segment


class EngineChange(TypedDict):
    """A study's system went on in another engine than it began in."""

    system: str  # the condition
    engine: str  # the new one
    time: str  # UTC
    dialogues_before: int  # that were finished by then


class Provenance(Fields):
    """What a run was made with."""

    python: str
    packages: dict[str, str]
    hardware: Json
    data_sha256: str
    documents_sha256: str | None = None  # of the segments' documents, where they decide the context
    words: str  # the name of the word rule
    same_words: Sequence[str] = ()  # older rules that find the same words in all of its data
    script: str | None  # see unspaced_script
    references: int = 1  # see count_references
    caveat: str = ""  # what must be said wherever its figures are shown
    cost: Mapping[str, str | None] = MappingProxyType({})  # of a user's cost: its version, and how it was named
    metrics: Mapping[str, Json] = MappingProxyType({})  # of users' metrics, by name
    choice: Choice | None = None
    engine_changes: Sequence[EngineChange] = ()
    aids: Mapping[str, int] = MappingProxyType({})  # the sizes of glossary and memory, and the references in the latter
    systems: dict[str, Json]  # in a report only: each system's own
    forecast: Json | None = None  # in a report only: the rates behind --cost seconds, and any warning
    running: bool = False  # in a report only: its unfinished runs are all under way


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int
    experiment: str
    started: datetime  # UTC
    finished: datetime | None
    segments: int
    settings: RunSettings
    provenance: Provenance
    name: str | None = None

    @property
    def words(self) -> WordRule:
        """The rule that it began with, which also holds for all that is added to it."""
        return WORD_RULES[self.provenance.words]

    @property
    def left_out(self) -> set[int]:
        """The positions of the segments that it has no dialogues on, by design."""
        return {number - 1 for number in self.provenance.choice["slice"]} if self.provenance.choice else set()


@dataclass(frozen=True, kw_only=True)
class Arm:
    """One system under one condition. Only arms of one group are tested against each other."""

    id: int = 0  # until it is stored
    system: str
    uses: Uses
    group: str = ""
    constraints: int | None = None
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def context(self) -> str | None:
        """In a run of `complete`."""
        return self.group.removeprefix(WITH_CONTEXT) if self.group.startswith(WITH_CONTEXT) else None

    @property
    def takes_templates(self) -> bool:
        return self.uses in ("prefix", "template")

    def is_same_system(self, other: "Arm", any_device: bool = False) -> bool:
        aside = {"device": None} if any_device else {}
        ours, theirs = (json.dumps(arm.provenance | aside, sort_keys=True, default=repr) for arm in (self, other))
        return (self.uses, ours) == (other.uses, theirs)

    def differs_only_in_engine(self, now: "Arm") -> bool:
        """And perhaps in its device. Releases that ran int8 in torch named no engine."""
        engine = now.provenance.get("engine")
        moved = replace(self, provenance=self.provenance | {"engine": engine})
        return self.provenance.get("engine") != engine and moved.is_same_system(now, any_device=True)


class Store:
    def __init__(self, location: Location, create: bool = False) -> None:
        self.database = Database(location, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def add_run(
        self, settings: Json, provenance: Provenance, its_arms: Sequence[Arm], its_segments: Sequence[Segment]
    ) -> Run:
        with self.database.writing() as connection:
            return insert_run(connection, settings, provenance, its_arms, its_segments)

    def add_dialogues(self, arm: int, finished: Sequence[Dialogue]) -> None:
        """All of them or none."""
        with self.database.writing() as connection:
            insert_dialogues(connection, [(arm, dialogue) for dialogue in finished])

    def drop_times(self, run: int, settings: Json) -> None:
        """`settings` take the place of the run's, and say why it has none."""
        its_arms = sa.select(arms.c.id).where(arms.c.run_id == run)
        its_rounds = rounds.c.dialogue_id.in_(sa.select(dialogues.c.id).where(dialogues.c.arm_id.in_(its_arms)))
        with self.database.writing() as connection:
            connection.execute(runs.update().where(runs.c.id == run).values(settings=settings))
            if connection.execute(rounds.update().where(its_rounds, rounds.c.ms.is_not(None)).values(ms=None)).rowcount:
                timed = measures.c.signature == Facts.signature
                connection.execute(measures.delete().where(measures.c.arm_id.in_(its_arms), timed))
                connection.execute(reports.delete())

    def finish_run(self, run: int) -> None:
        with self.database.writing() as connection:
            connection.execute(runs.update().where(runs.c.id == run, runs.c.finished.is_(None)).values(finished=now()))

    def is_running(self, run: Run) -> bool:
        return run.finished is None and self.database.is_running(run.id)

    def name_run(self, run: int, name: str) -> None:
        with self.database.writing() as connection:
            connection.execute(runs.update().where(runs.c.id == run).values(name=name.strip() or None))

    def runs(self) -> list[Run]:
        with self.database.reading() as connection:
            return [_run(row) for row in connection.execute(runs.select().order_by(runs.c.id)).mappings()]

    def run(self, identity: int | str | None = None) -> Run:
        """By default the latest."""
        found = [run for run in self.runs() if identity is None or str(run.id) == str(identity)]
        if not found:
            which = "run" if identity is None else f"run {identity}"
            raise InputError(f"There is no {which} in {self.database.name}: `mtloop runs` lists those there are.")
        return found[-1]

    def arms(self, run: int) -> list[Arm]:
        named = arms.c.id, arms.c.system, arms.c.uses, arms.c.constraints, arms.c.provenance
        query = sa.select(*named, arms.c.test_group.label("group")).where(arms.c.run_id == run).order_by(arms.c.id)
        with self.database.reading() as connection:
            return [Arm(**row) for row in connection.execute(query).mappings()]

    def finished_segments(self, arm: int) -> set[int]:
        with self.database.reading() as connection:
            return set(connection.scalars(sa.select(dialogues.c.segment).where(dialogues.c.arm_id == arm)))

    def dialogue_ids(self, arm: int) -> list[int]:
        """In the order in which they were stored."""
        query = sa.select(dialogues.c.id).where(dialogues.c.arm_id == arm).order_by(dialogues.c.id)
        with self.database.reading() as connection:
            return list(connection.scalars(query))

    def dialogue_id(self, arm: int, segment: int, editor: str) -> int:
        key = dialogues.c.arm_id == arm, dialogues.c.segment == segment, dialogues.c.editor == editor
        with self.database.reading() as connection:
            return int(connection.execute(sa.select(dialogues.c.id).where(*key)).scalar_one())

    def editors(self, arm: int) -> list[str]:
        with self.database.reading() as connection:
            return sorted(connection.scalars(sa.select(dialogues.c.editor).where(dialogues.c.arm_id == arm).distinct()))

    def editor_of_each(self, arm: int) -> dict[int, str]:
        """By the id of the dialogue."""
        query = sa.select(dialogues.c.id, dialogues.c.editor).where(dialogues.c.arm_id == arm)
        with self.database.reading() as connection:
            return {row.id: row.editor for row in connection.execute(query)}

    def count_dialogues(self, run: int) -> int:
        query = sa.select(sa.func.count()).select_from(dialogues.join(arms)).where(arms.c.run_id == run)
        with self.database.reading() as connection:
            return connection.execute(query).scalar_one()

    def segments(
        self, run: int, containing: str = "", most: int | None = None, position: int | None = None
    ) -> list[Segment]:
        """Letter case is ignored, in any script."""
        query = segments.select() if position is None else segments.select().where(_at(segments.c.position, [position]))
        wanted = containing.casefold()
        with self.database.reading() as connection:
            rows = connection.execute(query.where(segments.c.run_id == run).order_by(segments.c.position))
            found = (row for row in rows if not wanted or any(wanted in text.casefold() for text in row[2:6] if text))
            return [_segment(row) for row in islice(found, most)]

    def dialogues(self, arm: int, after: int = 0, limit: int | None = None) -> dict[int, Dialogue]:
        """By their ids, in the order in which they were stored."""
        wanted = dialogues.select().where(dialogues.c.arm_id == arm, dialogues.c.id > after)
        return self._dialogues(wanted.order_by(dialogues.c.id).limit(limit).subquery())

    def portions(self, arm: int, after: int = 0) -> Iterator[dict[int, Dialogue]]:
        """As `dialogues`, a few hundred at a time, so that a large run fits in memory."""
        if after and not self._has_dialogues(arm, after):
            return
        while portion := self.dialogues(arm, after, _DIALOGUES_AT_ONCE):
            yield portion
            if len(portion) < _DIALOGUES_AT_ONCE:
                return
            after = max(portion)

    def _has_dialogues(self, arm: int, after: int) -> bool:
        """A report asks again for each measure, and to build the whole query takes several times as long."""
        query = sa.select(dialogues.c.id).where(dialogues.c.arm_id == arm, dialogues.c.id > after).limit(1)
        with self.database.reading() as connection:
            return connection.scalar(query) is not None

    def dialogues_on(self, arm: int, positions: Sequence[int]) -> list[Dialogue]:
        wanted = dialogues.select().where(dialogues.c.arm_id == arm, _at(dialogues.c.segment, positions))
        return list(self._dialogues(wanted.subquery()).values())

    def _dialogues(self, chosen: sa.Subquery) -> dict[int, Dialogue]:
        its_segment = sa.and_(segments.c.run_id == arms.c.run_id, segments.c.position == chosen.c.segment)
        joined = chosen.join(arms).join(segments, its_segment).join(rounds, rounds.c.dialogue_id == chosen.c.id)
        query = sa.select(chosen.c.editor, segments, rounds).select_from(joined).order_by(chosen.c.id, rounds.c.number)
        with self.database.reading() as connection:
            grouped = groupby(connection.execute(query), key=lambda row: row.dialogue_id)
            return {identity: _dialogue(list(rows)) for identity, rows in grouped}


def insert_run(
    connection: sa.Connection,
    settings: Json,
    provenance: Provenance,
    its_arms: Sequence[Arm],
    its_segments: Sequence[Segment],
) -> Run:
    values = {"experiment": settings["experiment"], "settings": settings, "provenance": provenance.json}
    new = runs.insert().values(started=now(), segments=len(its_segments), **values)
    run = _run(connection.execute(new.returning(runs)).mappings().one())
    for start in range(0, len(its_segments), _SEGMENTS_AT_ONCE):
        some = its_segments[start : start + _SEGMENTS_AT_ONCE]
        connection.execute(segments.insert(), [_segment_row(run.id, segment) for segment in some])
    connection.execute(arms.insert(), [_arm_row(run.id, arm) for arm in its_arms])
    return run


def insert_dialogue(connection: sa.Connection, arm: int, dialogue: Dialogue) -> int:
    return insert_dialogues(connection, [(arm, dialogue)])[0]


def insert_dialogues(connection: sa.Connection, finished: Sequence[tuple[int, Dialogue]]) -> list[int]:
    """Each comes with its arm. Returns their ids."""
    if not finished:
        return []
    heads = [{"arm_id": arm, "segment": one.segment.position, "editor": one.editor} for arm, one in finished]
    # The rows come back in no promised order.
    made = connection.execute(dialogues.insert().returning(dialogues), heads)
    by_key = {(row.arm_id, row.segment, row.editor): row.id for row in made}
    identities = [by_key[arm, one.segment.position, one.editor] for arm, one in finished]
    rows = [
        _round_row(identity, number, past)
        for identity, (_, dialogue) in zip(identities, finished, strict=True)
        for number, past in enumerate([*dialogue.rounds, Round(revision=dialogue.closing)])
    ]
    connection.execute(rounds.insert(), rows)
    return identities


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _at(column: sa.Column[int], positions: Sequence[int]) -> sa.ColumnElement[bool]:
    """A number that the column cannot hold matches nothing, where the database would raise an error."""
    return column.in_([int(position) for position in positions if abs(position) < 2**31])


def _run(row: sa.RowMapping) -> Run:
    typed = {"settings": RunSettings.of(row["settings"]), "provenance": Provenance.of(row["provenance"])}
    return Run(**{**row, **typed})


def _segment_row(run: int, segment: Segment) -> dict[str, Any]:
    return {"run_id": run, **{name: value for name, value in vars(segment).items() if name in segments.c}}


def _arm_row(run: int, arm: Arm) -> dict[str, Any]:
    alike = {name: getattr(arm, name) for name in ("system", "uses", "constraints", "provenance")}
    return {"run_id": run, "test_group": arm.group, **alike}


def _round_row(dialogue: int, number: int, past: Round) -> dict[str, Any]:
    return {
        "dialogue_id": dialogue,
        "number": number,
        "revision": past.revision.to_wire() if past.revision else None,
        "template": past.template.to_wire() or None,
        "response": past.text,
        "error": past.error,
        "ms": past.ms,
        "matched": past.matched,
        "details": past.details or None,
    }


def _dialogue(rows: Sequence[Any]) -> Dialogue:
    *answered, closing = rows
    its_rounds = (
        Round(
            revision=None if row.revision is None else Revision.from_wire(row.revision),
            template=Template.from_wire(row.template or []),
            text=row.response,
            error=row.error,
            ms=row.ms,
            matched=row.matched,
            details=row.details or {},
        )
        for row in answered
    )
    return Dialogue(_segment(closing), closing.editor, tuple(its_rounds), Revision.from_wire(closing.revision))


def _segment(row: Any) -> Segment:
    return Segment(row.position, row.source, row.reference, row.draft, row.document, tuple(row.other_references or ()))
