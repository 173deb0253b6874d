"""Studies with people, scores made elsewhere, runs' names, and stored reports."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("runs", sa.Column("name", sa.Text))
    op.create_table(
        "reports",
        sa.Column("asked", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("report", sa.JSON, nullable=False),
    )
    op.create_table(
        "scores",
        _owned_by("dialogue"),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("rater", sa.Text, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("slot", sa.Integer),
        sa.Column("token_sha256", sa.Text, index=True),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("steps", "step", "next_event", "step_bytes")),
        sa.Column("last_seen", sa.DateTime),
        sa.UniqueConstraint("run_id", "code", name="one_code_each"),
    )
    op.create_table(
        "steps",
        _owned_by("participant"),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        *(sa.Column(name, sa.Integer) for name in ("condition", "block", "segment", "position")),
    )
    op.create_table(
        "events",
        _owned_by("participant"),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("ms", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Index("events_by_step", "participant_id", "step", "number"),
    )
    op.create_table(
        "first_responses",
        _owned_by("arm"),
        sa.Column("segment", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("response", "error")),
        sa.Column("ms", sa.Double),
        sa.Column("details", sa.JSON),
    )
    op.create_table(
        "refills",
        _owned_by("participant"),
        sa.Column("request", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("response", "error")),
        sa.Column("ms", sa.Double),
        sa.Column("queue_ms", sa.Double, nullable=False),
        sa.Column("details", sa.JSON),
    )
    op.create_table(
        "efforts",
        _owned_by("dialogue"),
        sa.Column("item", sa.Text, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("position", "block")),
        sa.Column("numbers", sa.JSON, nullable=False),
    )


def _owned_by(owner: str) -> sa.Column[int]:
    return sa.Column(f"{owner}_id", sa.Integer, sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE"), primary_key=True)
