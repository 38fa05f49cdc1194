"""A run's progress and its agents' usage, and pruning that happens by itself."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("progress", sa.Double(), nullable=True))
    op.add_column("runs", sa.Column("usage", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("competitions", sa.Column("keep_days", sa.Double(), nullable=True))
