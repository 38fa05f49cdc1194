"""Staff may be TAs. Those who are already there are instructors."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("people", sa.Column("ta", sa.Boolean(), nullable=False, server_default=sa.false()))
