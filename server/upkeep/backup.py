"""Backups. One is a SQLite database, whatever it was taken from, so migrations bring an old one up to date."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, func, select, text
from sqlalchemy.exc import SQLAlchemyError

from agent_sdk.core.errors import UsageError
from server.course.tokens import Caller
from server.store.database import Database, cause_of
from server.store.models import Archive, Base, Competition, Person


def _copy(source: Connection, target: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        batch = 4 if table is Archive.__table__ else 500  # an archive may have 20 MB
        for rows in source.execute(select(table).execution_options(yield_per=batch)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _open(path: Path) -> closing[Database]:
    # A write-ahead log is merged into the file on closing, and on a full disk that fails without a word.
    return closing(Database(path, journal="DELETE"))


def write_backup(database: Database, path: Path) -> None:
    """Everything as of one moment, while the server goes on writing. `path` must not exist."""
    path.touch(mode=0o600, exist_ok=False)
    snapshot = {} if database.is_sqlite else {"isolation_level": "REPEATABLE READ"}
    with _open(path) as backup, database.engine.execution_options(**snapshot).begin() as source:
        backup.migrate()
        with backup.write() as session:
            _copy(source, session.connection())


def take_backup(database: Database, caller: Caller, path: Path) -> None:
    with database.write() as session:
        caller.log(session, "took a backup")
    write_backup(database, path)


def _check_backup(backup: Database, name: Path) -> None:
    try:
        with backup.read() as session:
            damage = session.scalar(text("PRAGMA quick_check(1)"))
        if damage != "ok" or backup.revision() is None:
            raise UsageError(f"{name} is damaged, or is not a backup of AdX Arena")
    except SQLAlchemyError as error:
        raise UsageError(f"{name} is damaged, or is not a backup: {cause_of(error)}") from None


def restore_backup(path: Path, database: Database, scratch: Path) -> None:
    """Into a database that holds no course, in one transaction. The backup itself isn't changed."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        _open(Path(shutil.copy(path, Path(folder, "copy")))) as backup,
    ):
        _check_backup(backup, path)
        backup.migrate()
        with backup.engine.connect() as source, database.write() as session:
            if session.scalar(select(Competition.id).limit(1)) or session.scalar(
                select(Person.id).where(~Person.staff).limit(1)
            ):
                raise UsageError("the database already holds a course; restore into a new data folder or database")
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(delete(table))  # at most the staff of a first start
            _copy(source, session.connection())
            for table in () if database.is_sqlite else Base.metadata.sorted_tables:
                if (column := table.autoincrement_column) is not None:
                    sequence = func.pg_get_serial_sequence(table.name, column.name)
                    session.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
