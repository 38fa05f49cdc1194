"""Everyone's grade in a run. For staff, since it shows logins."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.teams import in_play, members
from server.results.entry import version_at
from server.results.leaderboard import get_run, leading_run, standings_of
from server.store.models import Competition, Person, Place, Run
from server.wire.grades import Grade, Gradebook

_FIGURES = ("rank", "mean", "margin", "faults", "rank_low", "rank_high")


def chosen_run(session: Session, competition: Competition, run_id: int | None) -> Run | None:
    if run_id is None:
        return leading_run(session, competition.id)
    run = get_run(session, run_id)
    if run.competition_id != competition.id or run.status != "finished":
        raise Refusal(f"run {run_id} is not a finished run of {competition.name}")
    return run


def ranked_places(session: Session, run: Run | None) -> Sequence[Place]:
    return session.scalars(select(Place).where(Place.run_id == run.id).order_by(Place.rank)).all() if run else []


def students_in_play(session: Session, competition_id: int) -> dict[int, list[Person]]:
    """By entrant."""
    peopled = members(session, competition_id)
    return {entrant.id: peopled[entrant.id] for entrant in session.scalars(in_play(competition_id))}


def gradebook(session: Session, name: str, run_id: int | None = None) -> Gradebook:
    """A row for each student, by rank, with those who didn't play last."""
    run = chosen_run(session, get_competition(session, name), run_id)
    if run is None:
        raise Refusal(f"{name} has no finished run yet")
    grades, rows = [], {row.id: row for row in standings_of(session, run)}
    for place in ranked_places(session, run):
        if place.entrant_id is not None:
            result = {column: getattr(rows[place.key], column) for column in _FIGURES}
            result |= {"agent": place.name, "version": version_at(session, place)}
            grades += [Grade(login=login, **result) for login in place.logins]
    graded = {grade.login for grade in grades}
    students = (person for people in students_in_play(session, run.competition_id).values() for person in people)
    grades += [Grade(login=person.login) for person in students if person.login not in graded]
    return Gradebook(run=run.id, entrants=grades)
