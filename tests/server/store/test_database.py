from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select, text

from agent_sdk import UsageError
from server.store.database import Database, latest_revision, upgrade
from server.store.models import Base, StaffAction


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        database.migrate()
        yield database


def schema(database):
    """What Alembic's own comparison overlooks: checks, the conditions of indexes, and ids that are never reused."""
    found, tables = set(), inspect(database.engine)
    for table in tables.get_table_names():
        found |= {(table, check["name"], check["sqltext"]) for check in tables.get_check_constraints(table)}
        found.add((table, *tables.get_pk_constraint(table)["constrained_columns"]))
        for index in tables.get_indexes(table):
            found.add((table, index["name"], *map(str, index.get("dialect_options", {}).values())))
    sqlite = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
    postgres = "SELECT table_name FROM information_schema.columns WHERE column_default LIKE 'nextval%'"
    with database.read() as session:
        return found | set(session.scalars(text(sqlite if database.is_sqlite else postgres)))


def test_the_migrations_give_what_a_new_database_has_and_can_be_run_again(database):
    new = schema(database)
    assert {"people", ("people", "id")} < new and database.revision() == latest_revision()
    with database.engine.begin() as connection:
        Base.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        upgrade(connection, "0001")
    database.migrate()
    database.migrate()
    assert schema(database) == new and database.revision() == latest_revision()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_version_is_refused(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UsageError, match="newer version"):
        database.migrate()


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(KeyError), database.write() as session:
        session.add(StaffAction(login="ta", action="x"))
        session.flush()
        raise KeyError
    with database.read() as session:
        assert session.scalars(select(StaffAction)).all() == []


def test_a_time_comes_back_as_the_same_moment(database):
    moment = datetime.fromisoformat("2026-11-01T01:30-05:00")
    with database.write() as session:
        session.add(StaffAction(login="ta", action="x", at=moment))
    with database.read() as session:
        assert session.scalar(select(StaffAction.at)) == moment


def test_servers_that_read_and_then_write_lose_no_update(database, database_url):
    with database.write() as session:
        session.add(StaffAction(login="ta", action=""))

    def append(_):
        with closing(Database(database_url)) as own:
            for _ in range(10):
                with own.write() as session:
                    session.scalars(select(StaffAction).with_for_update()).one().action += "x"

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(append, range(3)))
    with database.read() as session:
        assert session.scalar(select(StaffAction.action)) == "x" * 30


def test_an_unusable_database_names_the_cause(tmp_path):
    with pytest.raises(UsageError, match="must start with sqlite"):
        Database("mysql:///arena")
    (tmp_path / "notes").write_text("not a database " * 100)
    with closing(Database(f"sqlite:///{tmp_path / 'notes'}")) as broken, pytest.raises(UsageError, match="not a data"):
        broken.migrate()
