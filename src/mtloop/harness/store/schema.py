"""The tables as they are now. Every change to them needs a migration."""

import re

import sqlalchemy as sa
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
)

_MARK = "\ufdd0"  # a noncharacter, which Unicode keeps for such use
_ESCAPED = re.compile(f"{_MARK}([0{_MARK}])")


class _Escaping(sa.TypeDecorator[str]):
    """PostgreSQL's text cannot hold the character NUL."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(_MARK, _MARK * 2).replace("\0", f"{_MARK}0")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and _ESCAPED.sub(lambda found: "\0" if found[1] == "0" else _MARK, value)


AnyText = sa.Text().with_variant(_Escaping(), "postgresql")


VERSION_TABLE = "mtloop_version"
VERSIONS = ("1", "2", "3")  # of the migrations, oldest first

metadata = MetaData()
_json = JSON(none_as_null=True)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("experiment", AnyText, nullable=False),
    Column("started", DateTime, nullable=False),
    Column("finished", DateTime),
    Column("segments", Integer, nullable=False),
    Column("settings", _json, nullable=False),
    Column("provenance", _json, nullable=False),
    Column("name", AnyText),
)

segments = Table(
    "segments",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("source", AnyText, nullable=False),
    Column("reference", AnyText),
    Column("draft", AnyText),
    Column("document", AnyText),
    Column("other_references", _json),
)

arms = Table(
    "arms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("system", AnyText, nullable=False),
    Column("uses", AnyText, nullable=False),
    Column("test_group", AnyText, nullable=False),
    Column("constraints", Integer),
    Column("provenance", _json, nullable=False),
)

dialogues = Table(
    "dialogues",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("arm_id", ForeignKey("arms.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("segment", Integer, nullable=False),
    Column("editor", AnyText, nullable=False),
    UniqueConstraint("arm_id", "segment", "editor", name="one_dialogue_each"),
)

# A dialogue's last row is its closing revision, with no response.
rounds = Table(
    "rounds",
    metadata,
    Column("dialogue_id", ForeignKey("dialogues.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("revision", _json),
    Column("template", _json),
    Column("response", AnyText),
    Column("error", AnyText),
    Column("ms", Double),
    Column("matched", Boolean),
    Column("details", _json),
)

# Derived, and safe to empty. A block holds a row of numbers for each round of an arm's next dialogues.
measures = Table(
    "measures",
    metadata,
    Column("arm_id", ForeignKey("arms.id", ondelete="CASCADE"), primary_key=True),
    Column("signature", AnyText, primary_key=True),
    Column("after_dialogue", Integer, primary_key=True),
    Column("last_dialogue", Integer, nullable=False),
    Column("numbers", LargeBinary, nullable=False),
)

# Derived, and safe to empty. A report holds for as long as its `state` is that of its runs and of the code.
reports = Table(
    "reports",
    metadata,
    Column("asked", AnyText, primary_key=True),
    Column("state", AnyText, nullable=False),
    Column("report", _json, nullable=False),
)

# Made elsewhere, such as ratings or COMET. `rater` is empty where the file names none.
scores = Table(
    "scores",
    metadata,
    Column("dialogue_id", ForeignKey("dialogues.id", ondelete="CASCADE"), primary_key=True),
    Column("name", AnyText, primary_key=True),
    Column("rater", AnyText, primary_key=True),
    Column("value", Double, nullable=False),
)

# Someone who has withdrawn keeps only a code, so that it is never given out again.
participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("code", AnyText, nullable=False),
    Column("slot", Integer),
    Column("token_sha256", AnyText, index=True),
    Column("steps", Integer, nullable=False),
    Column("step", Integer, nullable=False),
    Column("next_event", Integer, nullable=False),
    Column("step_bytes", Integer, nullable=False),
    Column("last_seen", DateTime),
    UniqueConstraint("run_id", "code", name="one_code_each"),
)

steps = Table(
    "steps",
    metadata,
    Column("participant_id", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", AnyText, nullable=False),
    Column("condition", Integer),
    Column("block", Integer),
    Column("segment", Integer),
    Column("position", Integer),
)

events = Table(
    "events",
    metadata,
    Column("participant_id", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("step", Integer, nullable=False),
    Column("ms", Double, nullable=False),
    Column("kind", AnyText, nullable=False),
    Column("data", _json, nullable=False),
    Index("events_by_step", "participant_id", "step", "number"),
)

# Practice segments have the numbers -1, -2 and so on.
first_responses = Table(
    "first_responses",
    metadata,
    Column("arm_id", ForeignKey("arms.id", ondelete="CASCADE"), primary_key=True),
    Column("segment", Integer, primary_key=True),
    Column("response", AnyText),
    Column("error", AnyText),
    Column("ms", Double),
    Column("details", _json),
)

refills = Table(
    "refills",
    metadata,
    Column("participant_id", ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("request", Integer, primary_key=True),
    Column("response", AnyText),
    Column("error", AnyText),
    Column("ms", Double),
    Column("queue_ms", Double, nullable=False),
    Column("details", _json),
)

# What a person's dialogue has beyond a simulated one. `item` names it to raters.
efforts = Table(
    "efforts",
    metadata,
    Column("dialogue_id", ForeignKey("dialogues.id", ondelete="CASCADE"), primary_key=True),
    Column("item", AnyText, nullable=False),
    Column("position", Integer, nullable=False),
    Column("block", Integer, nullable=False),
    Column("numbers", _json, nullable=False),
)
