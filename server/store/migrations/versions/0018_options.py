"""One JSON column for the options of a competition that no query needs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("competitions", sa.Column("plain_options", sa.JSON(none_as_null=True), nullable=True))
    moved: dict[str, sa.ColumnClause[Any]] = {
        "keep_days": sa.column("keep_days", sa.Double()),
        "extra_minutes": sa.column("extra_minutes_given", sa.Double()),
        "keep_playing": sa.column("keep_playing", sa.Boolean()),
        "release": sa.column("release", sa.Text()),
    }
    table = sa.table("competitions", sa.column("id"), sa.column("plain_options", sa.JSON()), *moved.values())
    connection = op.get_bind()
    for row in connection.execute(sa.select(table.c.id, *moved.values())).all():
        options = dict(zip(moved, row[1:], strict=True))
        connection.execute(table.update().where(table.c.id == row.id).values(plain_options=options))
    for column in moved.values():
        op.drop_column("competitions", column.name)
