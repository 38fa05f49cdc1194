"""Teams of a competition, extensions, baselines and invitations."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _flag(table: str, name: str, default: bool = False) -> None:
    op.add_column(
        table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.true() if default else sa.false())
    )


def _reference(table: str, name: str, target: str) -> None:
    """In SQL, since Alembic can add a foreign key on SQLite only by copying the table."""
    op.execute(f"ALTER TABLE {table} ADD COLUMN {name} INTEGER CONSTRAINT fk_{table}_{name} REFERENCES {target} (id)")


def _key(name: str, target: str, table: str, *, primary: bool = False) -> sa.Column[int]:
    reference = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}")
    return sa.Column(name, sa.Integer(), reference, nullable=False, primary_key=primary)


def _find_own_entrants() -> None:
    """Someone who has joined a team is known to their earlier entrant only by the runs that it played in."""
    alone = "SELECT id FROM entrants WHERE team IS NULL"
    op.execute(f"UPDATE people SET solo_id = entrant_id WHERE entrant_id IN ({alone})")
    places = sa.table("places", sa.column("entrant_id"), sa.column("logins", sa.JSON()), sa.column("run_id"))
    left = sa.text(f"entrant_id IN ({alone} AND id NOT IN (SELECT solo_id FROM people WHERE solo_id IS NOT NULL))")
    rows = op.get_bind().execute(sa.select(places.c.logins, places.c.entrant_id).where(left).order_by(places.c.run_id))
    adopt = sa.text("UPDATE people SET solo_id = :entrant WHERE login = :login AND solo_id IS NULL")
    for login, entrant in {logins[0]: entrant for logins, entrant in rows if len(logins) == 1}.items():
        op.get_bind().execute(adopt, {"entrant": entrant, "login": login})


def upgrade() -> None:
    for name in ("email", "section"):
        op.add_column("people", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    _flag("people", "token_used", default=True)  # nobody knows, and a token in use must not be reissued
    _flag("people", "withdrawn")
    _reference("people", "solo_id", "entrants")
    _reference("entrants", "competition_id", "competitions")
    _flag("entrants", "baseline")
    _flag("places", "baseline")
    _flag("submissions", "extended")
    op.add_column("runs", sa.Column("rerun_of", sa.Integer()))
    op.create_table(
        "memberships",
        _key("competition_id", "competitions", "memberships", primary=True),
        _key("person_id", "people", "memberships", primary=True),
        _key("entrant_id", "entrants", "memberships"),
    )
    op.create_table(
        "extensions",
        _key("competition_id", "competitions", "extensions", primary=True),
        _key("entrant_id", "entrants", "extensions", primary=True),
        sa.Column("until", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "invitations",
        sa.Column("token_hash", sa.Text(), primary_key=True),
        _key("person_id", "people", "invitations"),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
    )
    _find_own_entrants()
