"""Backups. One is a SQLite database, whatever it was taken from, so migrations bring an old one up to date."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, select, text, update
from sqlalchemy.exc import SQLAlchemyError

from agent_sdk.core.errors import UsageError
from server.store.counters import count_on_from, last_ids
from server.store.database import Database, cause_of
from server.store.models import ACTIVE, Archive, Attachment, Base, Competition, Job, LmsCourse, LmsScore, Person
from server.upkeep.scratch import scratch_folder


def _copy(source: Connection, target: Connection, check: Callable[[], None] = lambda: None) -> None:
    for table in Base.metadata.sorted_tables:
        batch = 4 if table in (Archive.__table__, Attachment.__table__) else 500  # an archive may have 20 MB
        for rows in source.execute(select(table).execution_options(yield_per=batch)).mappings().partitions():
            check()
            target.execute(table.insert(), [dict(row) for row in rows])
    count_on_from(target, last_ids(source))


def _open(path: Path) -> closing[Database]:
    # A write-ahead log is merged into the file on closing, and on a full disk that fails without a word.
    return closing(Database(path, journal="DELETE"))


def write_backup(database: Database, path: Path, check: Callable[[], None] = lambda: None) -> None:
    """Everything as of one moment, while the server goes on. `path` must not exist. `check` raises to stop it."""
    path.touch(mode=0o600, exist_ok=False)
    snapshot = {} if database.is_sqlite else {"isolation_level": "REPEATABLE READ"}
    with _open(path) as backup, database.engine.execution_options(**snapshot).begin() as source:
        backup.migrate()
        with backup.write() as session:
            _copy(source, session.connection(), check)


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
        scratch_folder(scratch) as folder,
        _open(Path(shutil.copy(path, folder / "backup.db"))) as backup,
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
            # A backup holds the job that made it, as still going.
            session.execute(delete(Job).where(Job.kind == "backup", Job.status.in_(ACTIVE)))
            # This may be a trial copy, or lack releases that the LMS already has.
            session.execute(update(LmsCourse).where(LmsCourse.linked).values(paused=True))
            session.execute(update(LmsScore).values(status="waiting", reason=None, overwrite=False))
