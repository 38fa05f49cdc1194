"""Drafts, late uploads, planned finals and unranked runs."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_FLAGS = [("competitions", "draft"), ("competitions", "final_at_deadline"), ("entrants", "staff"), ("runs", "unranked")]
_TIMES = [
    ("competitions", "opens_at"),
    ("competitions", "late_until"),
    ("competitions", "final_time"),
    ("submissions", "missed_deadline"),
]


def upgrade() -> None:
    for table, column in _FLAGS:
        op.add_column(table, sa.Column(column, sa.Boolean(), server_default=sa.false(), nullable=False))
    for table, column in _TIMES:
        op.add_column(table, sa.Column(column, sa.DateTime(), nullable=True))
