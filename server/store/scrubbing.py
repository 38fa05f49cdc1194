"""Taking deleted rows out of the database's files. Each function returns what it had to leave, in words."""

import time
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, Table, Text, exists, select, text
from sqlalchemy.exc import ProgrammingError

from server.store.models import Base

_REWRITTEN_BYTES = 300_000_000  # more would hold up the course for too long
_READERS_SECONDS = 30

_OLDER_TRANSACTIONS = text("""
    SELECT count(*) FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker' AND (
        age(backend_xid) >= age(CAST(:xid AS xid))
        OR datname = current_database() AND age(backend_xmin) >= age(CAST(:xid AS xid))
    )
""")


def scrub_sqlite(engine: Engine, file: Path) -> list[str]:
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        if file.stat().st_size < _REWRITTEN_BYTES:  # deleted rows are overwritten, but 1.0.0 may have left copies
            cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        busy = cursor.fetchall()[0][0]
    return ["old bytes in SQLite's files, until another program stops reading them"] if busy else []


def _outlast_readers(connection: Connection) -> bool:
    """Wait for older transactions to end, since a rewritten table keeps every row that they may still see."""
    xid = connection.scalar(text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))
    deadline = time.monotonic() + _READERS_SECONDS
    while connection.scalar(_OLDER_TRANSACTIONS, {"xid": xid}):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _renew_statistics(connection: Connection, table: Table) -> None:
    """The planner keeps samples of each column. ANALYZE leaves an empty table's, which setting the type drops."""
    if connection.scalar(select(exists().select_from(table))):
        connection.exec_driver_sql(f"ANALYZE {table.name}")
    elif changes := [f'ALTER "{each.name}" TYPE text' for each in table.columns if isinstance(each.type, Text)]:
        connection.exec_driver_sql(f"ALTER TABLE {table.name} {', '.join(changes)}")


def scrub_postgres(engine: Engine) -> list[str]:
    left = []
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.detach()  # so that its setting doesn't return to the pool
        connection.exec_driver_sql("SET lock_timeout = '10s'")  # everyone else queues behind a waiting lock
        for table in Base.metadata.sorted_tables:
            _renew_statistics(connection, table)
        if not _outlast_readers(connection):
            left.append("old rows in PostgreSQL's files, which a long transaction could still see; run VACUUM FULL")
        for name in [*Base.metadata.tables, "pg_statistic"]:
            size = connection.scalar(text("SELECT pg_total_relation_size(CAST(:name AS regclass))"), {"name": name})
            if size < _REWRITTEN_BYTES:
                connection.exec_driver_sql(f"VACUUM FULL {name}")
            else:
                connection.exec_driver_sql(f"VACUUM {name}")
                left.append(f"old bytes in the large table {name}; run VACUUM FULL {name} between runs")
        with suppress(ProgrammingError):  # without the right to, the log is retired in PostgreSQL's own time
            connection.exec_driver_sql("SELECT pg_switch_wal()")
            connection.exec_driver_sql("CHECKPOINT")
    return left
