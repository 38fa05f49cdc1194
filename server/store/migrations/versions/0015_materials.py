"""A competition's handout, and staff's own starter."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("competitions", sa.Column("handout", sa.Text(), nullable=True))
    op.add_column("competitions", sa.Column("starter", sa.Text(), nullable=True))
