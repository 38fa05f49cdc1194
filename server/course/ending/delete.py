"""Deleting a competition, which frees its name."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.competitions import get_competition
from server.course.ending.leftovers import drop_unused_archives
from server.course.errors import Refusal
from server.course.tokens import Caller
from server.store.database import Database
from server.store.models import ACTIVE, Base, Competition, Run, Submission
from server.store.queries import finished_in
from server.wire.upkeep import Removal


def _listed(session: Session, competition: Competition) -> Removal:
    def counted(noun: str, *conditions: object) -> str:
        return count(session.scalar(select(func.count()).where(*conditions)) or 0, noun)  # type: ignore[arg-type]

    finished = finished_in(competition.id)
    return Removal(
        goes=[
            f"the competition {competition.name}, with its settings, teams, extensions and baselines",
            f"{counted('finished run', finished)} ({counted('final', finished, Run.final)}), with all games and grades",
            f"{counted('version', Submission.competition_id == competition.id)} of code",
        ],
        stays=["all people, their tokens and the roster's teams", "the staff log"],
    )


def _require_idle(session: Session, competition: Competition) -> None:
    if run := session.scalar(select(Run.id).where(Run.competition_id == competition.id, Run.status.in_(ACTIVE))):
        raise Refusal(f"run {run} of {competition.name} is going on or waiting; cancel it first")


def _delete_rows_of(session: Session, parent: type[Base], key: int) -> None:
    """From every table that refers to it, so that a later table can't be forgotten here."""
    for table in reversed(Base.metadata.sorted_tables):
        for reference in table.foreign_keys:
            if reference.column.table is parent.__table__ and table is not Run.__table__:
                session.execute(delete(table).where(reference.parent == key))


def delete_competition(database: Database, caller: Caller, name: str, *, dry_run: bool) -> Removal:
    with database.read() as session:
        removal = _listed(session, get_competition(session, name))
    if dry_run:
        return removal
    with database.write() as session:
        competition = get_competition(session, name, lock=True)
        _require_idle(session, competition)
        competition.closed, competition.next_slot = True, None
        runs = session.scalars(select(Run.id).where(Run.competition_id == competition.id)).all()
    for run_id in runs:
        with database.write(routine=True) as session:  # a run at a time, so that nobody waits long
            _delete_rows_of(session, Run, run_id)
            session.execute(delete(Run).where(Run.id == run_id))
    with database.write() as session:
        _require_idle(session, get_competition(session, name, lock=True))
        _delete_rows_of(session, Competition, competition.id)
        session.execute(delete(Competition).where(Competition.id == competition.id))
        drop_unused_archives(session)
        caller.log(session, f"deleted the competition {name}")
    database.forget_deleted()
    return removal
