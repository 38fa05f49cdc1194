"""Entrants belong to one competition, withdrawals and extensions to a person, and no id is used twice."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

revision = "0006"
down_revision = "0005"


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)


def _rows(name: str, *columns: str) -> list[Any]:
    table = _table(name)
    query = sa.select(*(table.c[each] for each in columns)).distinct() if columns else sa.select(table)
    return list(op.get_bind().execute(query))


def _insert(table: sa.Table, **values: Any) -> int:
    return int(op.get_bind().execute(table.insert().values(values).returning(table.c.id)).scalar_one())


@contextmanager
def _altering(name: str) -> Iterator[BatchOperations]:
    """SQLite gives out a deleted row's id again, unless its table is made anew with AUTOINCREMENT."""
    sqlite = op.get_bind().dialect.name == "sqlite"
    options = {"sqlite_autoincrement": True}
    with op.batch_alter_table(name, recreate="always" if sqlite else "never", table_kwargs=options) as batch:
        yield batch


def _unique(name: str, taken: set[str]) -> str:
    """Two teams could have one name. The later gets a number."""
    chosen, number = name, 1
    while chosen.casefold() in taken:
        number += 1
        chosen = f"{name} ({number})"
    taken.add(chosen.casefold())
    return chosen


def _add_columns() -> None:
    op.create_table(
        "roster_teams",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.UniqueConstraint("key", name="uq_roster_teams_key"),
        sa.UniqueConstraint("folded_name", name="uq_roster_teams_folded_name"),
        sqlite_autoincrement=True,
    )
    op.add_column("people", sa.Column("key", sa.Text()))
    op.add_column("people", sa.Column("bot", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("people", sa.Column("roster_team_id", sa.Integer()))
    op.add_column("memberships", sa.Column("extension", sa.DateTime()))
    op.add_column("submissions", sa.Column("sender_id", sa.Integer()))
    op.add_column("runs", sa.Column("aside", sa.Boolean(), nullable=False, server_default=sa.false()))
    with _altering("entrants") as entrants:
        entrants.drop_constraint("uq_entrants_key")
        entrants.alter_column("withdrawn", new_column_name="removed")
        entrants.add_column(sa.Column("folded_team", sa.Text()))
        entrants.add_column(sa.Column("owner_id", sa.Integer()))


class _OldCourse:
    """It had entrants that spanned competitions, a default for each student, and memberships that overrode it."""

    def __init__(self) -> None:
        self.entrants = {row.id: row for row in _rows("entrants")}
        self.students = sorted((row for row in _rows("people") if row.entrant_id), key=lambda row: row.id)
        overrides = {(row.competition_id, row.person_id): row.entrant_id for row in _rows("memberships")}
        self.competitions = sorted(row.id for row in _rows("competitions", "id"))
        self.placed = {
            (competition, person.id): overrides.get((competition, person.id), person.entrant_id)
            for competition in self.competitions
            for person in self.students
        }
        self.owners = {person.solo_id: person.id for person in self.students if person.solo_id}
        self.extensions = {(row.competition_id, row.entrant_id): row.until for row in _rows("extensions")}
        runs = _table("runs")
        self.runs = list(op.get_bind().execute(sa.select(runs.c.id, runs.c.competition_id, runs.c.left_out)))

    def entrants_in_use(self) -> list[tuple[int, int]]:
        """Pairs of a competition and an entrant. A competition's own teams come first, and keep their names."""
        played = sa.text("SELECT DISTINCT competition_id, entrant_id FROM places JOIN runs ON runs.id = run_id")
        used = {(competition, entrant) for (competition, _), entrant in self.placed.items()}
        used |= {tuple(row) for row in _rows("submissions", "competition_id", "entrant_id")}
        used |= {tuple(row) for row in op.get_bind().execute(played) if row.entrant_id}
        return sorted(used, key=lambda pair: (self.entrants[pair[1]].competition_id != pair[0], pair[1]))


def _split_entrants(old: _OldCourse) -> dict[tuple[int, int], int]:
    """A row for each competition that an entrant was in. All keep its key, which the standings use."""
    table, names, ids = _table("entrants"), defaultdict[int, set[str]](set), {}
    for competition, entrant_id in old.entrants_in_use():
        was = old.entrants[entrant_id]
        team = _unique(was.team, names[competition]) if was.team and not was.baseline else None
        ids[competition, entrant_id] = _insert(
            table,
            competition_id=competition,
            key=was.key,
            team=team or was.team,
            folded_team=team and team.casefold(),
            owner_id=old.owners.get(entrant_id),
            bot=was.bot,
            baseline=was.baseline,
            removed=was.baseline and was.removed,
        )
    return ids


def _repoint(old: _OldCourse, ids: dict[tuple[int, int], int]) -> None:
    bind, memberships, runs = op.get_bind(), _table("memberships"), _table("runs")
    bind.execute(memberships.delete())
    for (competition, person), entrant in old.placed.items():
        pair = competition, entrant
        row = {"competition_id": competition, "person_id": person, "extension": old.extensions.get(pair)}
        bind.execute(memberships.insert(), row | {"entrant_id": ids[pair]})
    last_old = max(old.entrants, default=0)
    twin = (
        "SELECT new.id FROM entrants AS was JOIN entrants AS new ON new.key = was.key "
        f"WHERE new.id > {last_old} AND was.id = {{table}}.entrant_id AND new.competition_id = {{competition}}"
    )
    of_run = "(SELECT competition_id FROM runs WHERE runs.id = places.run_id)"
    op.create_index("ix_entrants_key", "entrants", ["key"])
    for table, competition_of in (("submissions", "submissions.competition_id"), ("places", of_run)):
        op.execute(f"UPDATE {table} SET entrant_id = ({twin.format(table=table, competition=competition_of)})")
    op.drop_index("ix_entrants_key", "entrants")
    for run in (run for run in old.runs if run.left_out):
        left_out = [ids[run.competition_id, each] for each in run.left_out if (run.competition_id, each) in ids]
        bind.execute(runs.update().where(runs.c.id == run.id).values(left_out=left_out))


def _settle_people(old: _OldCourse) -> None:
    """Their default becomes their team on the roster. They are withdrawn if they could play nowhere."""
    people, roster_teams, names, teams, partly = _table("people"), _table("roster_teams"), set[str](), {}, []
    for person in old.students:
        default = old.entrants[person.entrant_id]
        if default.team and default.id not in teams:
            name = _unique(default.team, names)
            teams[default.id] = _insert(roster_teams, key=default.key, name=name, folded_name=name.casefold())
        out = [old.entrants[old.placed[each, person.id]].removed for each in old.competitions] or [default.removed]
        withdrawn = person.withdrawn or all(out)
        if any(out) and not withdrawn:
            partly.append(person.login)
        key = old.entrants[person.solo_id].key if person.solo_id else secrets.token_hex(6)
        values = {"key": key, "bot": default.bot, "roster_team_id": teams.get(default.id), "withdrawn": withdrawn}
        op.get_bind().execute(people.update().where(people.c.id == person.id).values(values))
    if partly:
        action = f"these were withdrawn in only some competitions, and now play in all: {', '.join(partly)}"
        _insert(_table("staff_actions"), at=datetime.now(UTC).replace(tzinfo=None), login="upgrade", action=action)


def _constrain(last_old_entrant: int) -> None:
    op.drop_table("extensions")
    with _altering("people") as people:
        people.drop_index("ix_people_entrant_id")
        people.drop_column("entrant_id")
        people.drop_column("solo_id")
        people.create_unique_constraint("uq_people_key", ["key"])
        people.create_foreign_key("fk_people_roster_team_id", "roster_teams", ["roster_team_id"], ["id"])
    op.execute(f"DELETE FROM entrants WHERE id <= {last_old_entrant}")
    with _altering("entrants") as entrants:
        entrants.alter_column("competition_id", nullable=False)
        for column in ("id", "key", "folded_team", "owner_id"):
            entrants.create_unique_constraint(f"uq_entrants_competition_id_{column}", ["competition_id", column])
        entrants.create_foreign_key("fk_entrants_owner_id", "people", ["owner_id"], ["id"])
    both = ["competition_id", "entrant_id"], ["competition_id", "id"]
    with op.batch_alter_table("memberships") as memberships:
        memberships.drop_constraint("fk_memberships_entrant_id")
        memberships.create_foreign_key("fk_memberships_entrant", "entrants", *both)
        memberships.create_index("ix_memberships_person_id", ["person_id"])
    with _altering("submissions") as submissions:
        submissions.drop_constraint("fk_submissions_entrant_id")
        submissions.create_foreign_key("fk_submissions_entrant", "entrants", *both)
        submissions.create_foreign_key("fk_submissions_sender_id", "people", ["sender_id"], ["id"])
    for table in ("competitions", "runs", "staff_actions"):
        with _altering(table):
            pass


def _freeze_at_one_run() -> None:
    """The leaderboard was at the latest finished run that was marked. A final now gets the mark when it finishes."""
    shown = "SELECT max(id) FROM runs WHERE frozen AND status = 'finished' GROUP BY competition_id"
    op.execute(f"UPDATE runs SET frozen = false WHERE frozen AND id NOT IN ({shown})")
    frozen = sa.text("frozen")
    op.create_index(
        "ix_runs_one_frozen", "runs", ["competition_id"], unique=True, sqlite_where=frozen, postgresql_where=frozen
    )


def upgrade() -> None:
    _add_columns()
    old = _OldCourse()
    _repoint(old, _split_entrants(old))
    _settle_people(old)
    _constrain(max(old.entrants, default=0))
    _freeze_at_one_run()
