"""The last id that each table has given out, which may be that of a row since deleted."""

from collections.abc import Mapping

from sqlalchemy import Connection, func, select, text

from server.store.models import Base


def _sequences(connection: Connection) -> dict[str, str]:
    return {
        table.name: connection.execute(select(func.pg_get_serial_sequence(table.name, column.name))).scalar_one()
        for table in Base.metadata.sorted_tables
        if (column := table.autoincrement_column) is not None
    }


def last_ids(connection: Connection) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        return {row.name: row.seq for row in connection.execute(text("SELECT name, seq FROM sqlite_sequence"))}
    last = "SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM {}"
    return {table: connection.scalar(text(last.format(name))) for table, name in _sequences(connection).items()}


def count_on_from(connection: Connection, last: Mapping[str, int]) -> None:
    """Make every table's next id higher than both its rows' and the one given."""
    sequences = {} if connection.dialect.name == "sqlite" else _sequences(connection)
    for table in Base.metadata.sorted_tables:
        if (column := table.autoincrement_column) is None:
            continue
        highest = max(last.get(table.name, 0), connection.scalar(select(func.max(column))) or 0)
        if sequences:
            connection.execute(select(func.setval(sequences[table.name], highest + 1, False)))
        else:
            values = {"name": table.name, "seq": highest}
            connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
            connection.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:name, :seq)"), values)
