"""AdX competitions and runs name the settings that release 1.0.0 lacked, so that a new default can't change them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_PLAYED_WITH = {
    "adx-one-day": {"targeting": "any"},
    "adx-two-day": {"targeting": "any"},
    "adx-n-day": {"targeting": "any", "reach_by_length": "yes"},
}


def upgrade() -> None:
    bind = op.get_bind()
    for name in ("competitions", "runs"):
        table = sa.table(name, sa.column("id", sa.Integer()), sa.column("terms", sa.JSON()))
        for row_id, terms in bind.execute(sa.select(table)).all():
            if terms["kind"] in _PLAYED_WITH:
                for key, value in _PLAYED_WITH[terms["kind"]].items():
                    terms["settings"].setdefault(key, value)
                bind.execute(table.update().where(table.c.id == row_id).values(terms=terms))
