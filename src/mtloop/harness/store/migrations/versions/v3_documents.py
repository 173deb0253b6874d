"""Segments' documents and further references."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("segments", sa.Column("document", sa.Text))
    op.add_column("segments", sa.Column("other_references", sa.JSON))
