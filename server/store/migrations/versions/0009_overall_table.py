"""The overall table is kept, and no longer worked out from runs. It starts again from each competition's next run."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("competitions", sa.Column("extra_minutes_given", sa.Double()))
    op.drop_column("places", "pooled_lead")
    op.drop_column("places", "pooled_ranks")
    competition = sa.ForeignKey("competitions.id", name="fk_overall_tables_competition_id")
    op.create_table(
        "overall_tables",
        sa.Column("competition_id", sa.Integer(), competition, primary_key=True),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("first_run_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id", name="fk_overall_tables_run_id"), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("extra_games", sa.Integer(), nullable=False),
        sa.Column("extra_seconds", sa.Double(), nullable=False),
        sa.Column("scores", sa.LargeBinary(), nullable=False),
        sa.Column("ranks_before", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("newcomers", sa.JSON(), nullable=False),
    )
