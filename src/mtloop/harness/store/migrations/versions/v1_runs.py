"""Runs, their dialogues and their rounds."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("experiment", sa.Text, nullable=False),
        sa.Column("started", sa.DateTime, nullable=False),
        sa.Column("finished", sa.DateTime),
        sa.Column("segments", sa.Integer, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("provenance", sa.JSON, nullable=False),
    )
    op.create_table(
        "segments",
        sa.Column("run_id", sa.Integer, _owner("runs"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("reference", sa.Text),
        sa.Column("draft", sa.Text),
    )
    op.create_table(
        "arms",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, _owner("runs"), nullable=False, index=True),
        sa.Column("system", sa.Text, nullable=False),
        sa.Column("uses", sa.Text, nullable=False),
        sa.Column("test_group", sa.Text, nullable=False),
        sa.Column("constraints", sa.Integer),
        sa.Column("provenance", sa.JSON, nullable=False),
    )
    op.create_table(
        "dialogues",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("arm_id", sa.Integer, _owner("arms"), nullable=False, index=True),
        sa.Column("segment", sa.Integer, nullable=False),
        sa.Column("editor", sa.Text, nullable=False),
        sa.UniqueConstraint("arm_id", "segment", "editor", name="one_dialogue_each"),
    )
    op.create_table(
        "rounds",
        sa.Column("dialogue_id", sa.Integer, _owner("dialogues"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("revision", sa.JSON),
        sa.Column("template", sa.JSON),
        sa.Column("response", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("ms", sa.Double),
        sa.Column("matched", sa.Boolean),
        sa.Column("details", sa.JSON),
    )
    op.create_table(
        "measures",
        sa.Column("arm_id", sa.Integer, _owner("arms"), primary_key=True),
        sa.Column("signature", sa.Text, primary_key=True),
        sa.Column("after_dialogue", sa.Integer, primary_key=True),
        sa.Column("last_dialogue", sa.Integer, nullable=False),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
    )


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
