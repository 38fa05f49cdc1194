"""Rank ranges, what the overall table pools, and two more ways to size a run."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("competitions", "runs"):
        op.add_column(table, sa.Column("minutes", sa.Double(), nullable=True))
        op.add_column(table, sa.Column("opponents", sa.Integer(), nullable=True))
    op.add_column("runs", sa.Column("deal_games", sa.JSON(), nullable=True))
    op.add_column("places", sa.Column("rank_low", sa.Integer(), nullable=True))
    op.add_column("places", sa.Column("rank_high", sa.Integer(), nullable=True))
    op.add_column("places", sa.Column("deal_leads", sa.LargeBinary(), nullable=True))
    op.add_column("places", sa.Column("pooled_lead", sa.Double(), nullable=True))
    op.add_column("places", sa.Column("pooled_ranks", sa.JSON(), nullable=True))
