"""Files that go with a handout, and others that students get."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "attachments",
        sa.Column("competition_id", sa.Integer(), nullable=False),
        sa.Column("linked", sa.Boolean(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("competition_id", "linked", "path", name="pk_attachments"),
        sa.ForeignKeyConstraint(["competition_id"], ["competitions.id"], name="fk_attachments_competition_id"),
    )
