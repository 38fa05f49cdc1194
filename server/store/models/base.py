"""What all the tables share."""

from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    Double,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase

from server.wire.auth import LetterStatus
from server.wire.competitions import Entry
from server.wire.lms import ScoreStatus
from server.wire.practice import PracticeStatus
from server.wire.runs import RunStatus
from server.wire.submissions import Verdict
from server.wire.upkeep import JobKind, JobStatus

SignInKind = Literal["browser", "computer"]


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold plain UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        bytes: LargeBinary,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
        Entry: Text,
        RunStatus: Text,
        Verdict: Text,
        JobKind: Text,
        JobStatus: Text,
        LetterStatus: Text,
        PracticeStatus: Text,
        ScoreStatus: Text,
        SignInKind: Text,
    }


NO_ID_TWICE = {"sqlite_autoincrement": True}
"""Or SQLite would give a deleted row's id to the next, and with it whatever still refers to that id."""
