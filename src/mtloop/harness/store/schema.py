"""The tables as they are now. Every change to them needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

VERSION_TABLE = "mtloop_version"
VERSIONS = ("1",)  # of the migrations, oldest first

metadata = MetaData()
_json = JSON(none_as_null=True)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("experiment", Text, nullable=False),
    Column("started", DateTime, nullable=False),
    Column("finished", DateTime),
    Column("segments", Integer, nullable=False),
    Column("settings", _json, nullable=False),
    Column("provenance", _json, nullable=False),
)

segments = Table(
    "segments",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("source", Text, nullable=False),
    Column("reference", Text),
    Column("draft", Text),
)

arms = Table(
    "arms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("system", Text, nullable=False),
    Column("uses", Text, nullable=False),
    Column("test_group", Text, nullable=False),
    Column("constraints", Integer),
    Column("provenance", _json, nullable=False),
)

dialogues = Table(
    "dialogues",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("arm_id", ForeignKey("arms.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("segment", Integer, nullable=False),
    Column("editor", Text, nullable=False),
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
    Column("response", Text),
    Column("error", Text),
    Column("ms", Double),
    Column("matched", Boolean),
    Column("details", _json),
)

# Derived, and safe to empty. A block holds a row of numbers for each round of an arm's next dialogues.
measures = Table(
    "measures",
    metadata,
    Column("arm_id", ForeignKey("arms.id", ondelete="CASCADE"), primary_key=True),
    Column("signature", Text, primary_key=True),
    Column("after_dialogue", Integer, primary_key=True),
    Column("last_dialogue", Integer, nullable=False),
    Column("numbers", LargeBinary, nullable=False),
)
