"""Connections, transactions and migration."""

import secrets
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from filelock import FileLock, Timeout
from rich.filesize import decimal
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line
from server.store.models import Base, StaffAction
from server.store.reserve import Reserve
from server.store.scrubbing import scrub_postgres, scrub_sqlite

OUTAGES = (OperationalError, InterfaceError, PoolTimeout)
"""Errors that pass when the database is back or the disk has room."""

_COURSE_LOCK = 0x41647841  # any number that all servers agree on
_WORK_LOCKS = {"jobs": _COURSE_LOCK + 1, "grades": _COURSE_LOCK + 2}
_FULL_BELOW = 8_000_000  # SQLite's journal usually grows to half of this

# PostgreSQL doesn't tell its free pages without an extension. The rows' size is overstated, to err on the safe side.
_UNUSED_IN_GAMES = text("""
    SELECT pg_table_size('games') - coalesce(sum(100 + 1.5 * (pg_column_size(record) + pg_column_size(seats))), 0)
    FROM games
""")


def is_outage(error: Exception) -> bool:
    """SQLite reports a mistake in a statement with the same exception as a full disk."""
    return (
        isinstance(error, OUTAGES) and getattr(getattr(error, "orig", None), "sqlite_errorname", "") != "SQLITE_ERROR"
    )


def _outage_behind(error: BaseException | None) -> Exception | None:
    """On a full disk SQLite undoes the whole transaction. Leaving a savepoint then fails too, and hides the cause."""
    while error is not None:
        if isinstance(error, Exception) and is_outage(error):
            return error
        error = error.__context__
    return None


def cause_of(error: Exception) -> str:
    """The database's own words, without the statement and its values."""
    return one_line(str(getattr(error, "orig", None) or error), 300)


@contextmanager
def plain_errors() -> Iterator[None]:
    """For commands, which show a cause and not a traceback."""
    try:
        yield
    except SQLAlchemyError as error:
        raise UsageError(f"can't use the database: {cause_of(error)}") from None


def _sqlite_engine(url: Any, journal: str) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # the driver would begin transactions late, and never as IMMEDIATE
        for pragma in (
            f"journal_mode={journal}",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
            "journal_size_limit=67108864",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that starts as a reader can't wait for the write lock; it would fail as "locked".
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _engine(address: str | Path, journal: str) -> Engine:
    try:
        url = URL.create("sqlite", database=str(address)) if isinstance(address, Path) else make_url(address)
        if url.get_backend_name() == "sqlite":
            return _sqlite_engine(url, journal)
        if url.get_backend_name() not in ("postgresql", "postgres"):
            raise ArgumentError
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=20,
            hide_parameters=True,
            connect_args={"connect_timeout": 5, "tcp_user_timeout": 15_000},
        )
    except (ArgumentError, ValueError):
        raise UsageError("ARENA_DATABASE_URL must start with sqlite:/// or postgresql://") from None
    except ImportError:
        raise UsageError("PostgreSQL needs the extra `postgres`: pip install '.[postgres]' in a clone") from None


def _alembic() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


@cache
def _migrations() -> ScriptDirectory:
    return ScriptDirectory.from_config(_alembic())


def latest_revision() -> str | None:
    return _migrations().get_current_head()


def upgrade(connection: Connection, revision: str) -> None:
    """Run each migration up to this one."""
    config = _alembic()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


class Database:
    def __init__(self, url: str | Path, *, journal: Literal["WAL", "DELETE"] = "WAL", data: Path | None = None) -> None:
        self.engine = _engine(url, journal)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.files = [Path(self.engine.url.database or "")] if self.is_sqlite else []
        self.folder = self.files[0].parent if self.is_sqlite else data
        """Its disk is the one that is watched. PostgreSQL's own can't be seen, so the data folder stands for it."""
        self._reserves = [Reserve(file) for file in self.files]
        self.commits = 0
        """Counts this process's writes, so that a cache can tell when it is stale."""
        self.deletions = 0
        """Counts removals of people and competitions, after which even what never changes may be stale."""
        self.write_failure: str | None = None
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's own wait is a sleeping poll, under which a writer can starve.
        self._queue: AbstractContextManager[Any] = threading.RLock() if self.is_sqlite else nullcontext()

    def read(self) -> Session:
        """A session to use in a `with` block."""
        return Session(self.engine)

    @contextmanager
    def write(self, *, routine: bool = False) -> Iterator[Session]:
        """A transaction that commits at the end of the block. Keep it short: on SQLite it is the only one.

        A `routine` write is one that readers may learn of a second late.
        """
        with self._queue, Session(self._writer, expire_on_commit=False) as session:
            try:
                with session.begin():
                    yield session
            except OperationalError as error:
                outage = _outage_behind(error)
                self.write_failure = cause_of(outage or error)
                if outage and outage is not error:
                    raise outage from None
                raise
            if not routine:
                self.commits += 1

    def free_bytes(self) -> int | None:
        return shutil.disk_usage(self.folder).free if self.folder and self.folder.is_dir() else None

    def disk_is_full(self) -> bool:
        free = self.free_bytes()
        return free is not None and free < _FULL_BELOW

    def reusable_bytes(self) -> int:
        """What deleted rows left free inside the files, which don't shrink."""
        with self.read() as session:
            if not self.is_sqlite:
                return max(0, int(session.scalar(_UNUSED_IN_GAMES)))
            return int(session.scalar(text("PRAGMA freelist_count")) * session.scalar(text("PRAGMA page_size")))

    def journal_bytes(self) -> int:
        """SQLite writes over its journal again and again, so this is room that it already has."""
        with suppress(FileNotFoundError):
            return sum(Path(f"{file}-wal").stat().st_size for file in self.files)
        return 0

    def reuse_deleted_games(self) -> None:
        """SQLite does so at once. PostgreSQL would wait until a fifth of the table was deleted."""
        if not self.is_sqlite:
            with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.exec_driver_sql("VACUUM (SKIP_LOCKED) games, feedback, packed_deals")

    def fill_reserve(self) -> None:
        with self._queue:
            for reserve in self._reserves:
                reserve.fill()

    @contextmanager
    def using_reserve(self) -> Iterator[None]:
        """For the short writes that lead out of a full disk. Other writers wait, or they would take the room."""
        with self._queue:
            if not (self._reserves and self.disk_is_full()):
                yield
                return
            self._reserves[0].give_up()
            try:
                yield
                # This gives the journal's room back. If it can't yet, what was written is safe all the same.
                with suppress(sqlite3.OperationalError), closing(self.engine.raw_connection()) as connection:
                    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self.fill_reserve()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """For what a server writes as it starts. SQLite's own word for a full disk may be just "disk I/O error"."""
        with plain_errors(), self.using_reserve():
            try:
                yield
            except (OperationalError, OSError) as error:
                said_full = getattr(getattr(error, "orig", None), "sqlite_errorname", "") == "SQLITE_FULL"
                if not (said_full or (self.disk_is_full() and (self.is_sqlite or isinstance(error, OSError)))):
                    raise
                raise UsageError(
                    f"the disk of {self.folder} is full: {decimal(self.free_bytes() or 0)} is free "
                    f"({cause_of(error)}). Free 10 MB on it, or more for an upgrade, or move the whole folder to a "
                    "larger disk. Then start the server and run `arena admin prune`. Delete no file of the database"
                ) from None

    def take_turn(self, session: Session | Connection) -> None:
        """Wait for every other transaction that has called this, on any server. On SQLite all writers take turns."""
        if not self.is_sqlite:
            session.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _COURSE_LOCK})

    @contextmanager
    def sole_worker(self, work: Literal["jobs", "grades"]) -> Iterator[bool]:
        """Whether this is the one server that may do such work now. The lock ends with its process."""
        with ExitStack() as stack:
            if self.is_sqlite:
                try:
                    held = bool(stack.enter_context(FileLock(f"{self.files[0]}-{work}", blocking=False)))
                except Timeout:
                    held = False
            else:
                connection = stack.enter_context(self.engine.connect().execution_options(isolation_level="AUTOCOMMIT"))
                connection.detach()  # closing it then frees the lock
                # PostgreSQL would otherwise take hours to notice a machine that has lost power.
                connection.exec_driver_sql("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5")
                held = bool(connection.scalar(text("SELECT pg_try_advisory_lock(:key)"), {"key": _WORK_LOCKS[work]}))
            yield held

    def scrub_deleted(self) -> list[str]:
        """Take what was just deleted out of the database's files too. Returns what had to be left, in words."""
        with self._queue:
            return scrub_sqlite(self.engine, self.files[0]) if self.is_sqlite else scrub_postgres(self.engine)

    def recover(self) -> None:
        """After a failed write, try a real one, so that the failure is forgotten only when its cause is gone."""
        if self.write_failure:
            with self.write() as session:
                session.add(probe := StaffAction(login="", action=secrets.token_hex(32_000)))
                session.flush()
                session.delete(probe)
            self.write_failure = None

    def revision(self) -> str | None:
        with self.engine.connect() as connection:
            return MigrationContext.configure(connection).get_current_revision()

    @contextmanager
    def _migrating(self) -> Iterator[Connection]:
        """SQLite alters a table by copying it, which it can do only with foreign keys off. They are checked after."""
        with self._queue, self._writer.connect() as connection:
            if self.is_sqlite:
                connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
                connection.detach()  # so that it never serves anything else
            with connection.begin():
                self.take_turn(connection)
                yield connection

    def migrate(self) -> None:
        """Bring the tables up to date. An empty database gets today's at once, which is far quicker than each step."""
        try:
            with self.starting(), self._migrating() as connection:
                context = MigrationContext.configure(connection)
                if not inspect(connection).get_table_names():
                    Base.metadata.create_all(connection, checkfirst=False)
                    context.stamp(_migrations(), "head")
                elif context.get_current_revision() != latest_revision():
                    upgrade(connection, "head")
                    if self.is_sqlite and (broken := connection.execute(text("PRAGMA foreign_key_check")).first()):
                        raise UsageError(f"the database is damaged: a row of {broken[0]} refers to none of {broken[2]}")
        except CommandError:
            raise UsageError("the database was made by a newer version of AdX Arena; upgrade this one") from None

    def close(self) -> None:
        self.engine.dispose()
