"""What a run by the clock keeps: the time that it has used, and its later scores by deal."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("seconds", sa.Double(), nullable=True))
    op.create_table(
        "packed_deals",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("games", sa.Integer(), nullable=False),
        sa.Column("seats", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_packed_deals_run_id"),
        sa.PrimaryKeyConstraint("run_id", "start", name="pk_packed_deals"),
    )
