"""What staff need to know about a run: who is failing, and everyone's grade. These show logins."""

import statistics
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.submissions import playing_versions
from server.results.entry import GameFeedback, feedback_of, version_at
from server.results.leaderboard import get_run, leading_run
from server.store.models import Competition, Entrant, Place, Run

_SPREADS = 5


class Trouble(BaseModel):
    logins: list[str]
    agent: str
    version: int | None
    mean: float
    faults: int
    forfeited: bool = Field(description="It timed out in a whole deal, and didn't play the later ones.")
    example: GameFeedback | None


class Troubles(BaseModel):
    run: int | None
    failing: list[Trouble] = Field(description="Agents with faults, most first.")
    outliers: list[Trouble] = Field(description="Agents whose losses lie far below the field.")
    missing: list[str] = Field(description="Logins with no accepted submission, or absent from a live run.")


class Grade(BaseModel):
    """All but the login are null for someone who wasn't in the run."""

    login: str
    agent: str | None = None
    version: int | None = None
    rank: int | None = None
    mean: float | None = None
    margin: float | None = None
    faults: int | None = None


class Gradebook(BaseModel):
    run: int
    entrants: list[Grade]
    columns: list[str] = Field(list(Grade.model_fields), description="The order of the CSV's columns.")


def _chosen_run(session: Session, competition: Competition, run_id: int | None) -> Run | None:
    if run_id is None:
        return leading_run(session, competition.id)
    run = get_run(session, run_id)
    if run.competition_id != competition.id or run.status != "finished":
        raise Refusal(f"run {run_id} is not a finished run of {competition.name}")
    return run


def _places(session: Session, run: Run | None) -> Sequence[Place]:
    return session.scalars(select(Place).where(Place.run_id == run.id).order_by(Place.rank)).all() if run else []


def _entrants(session: Session) -> dict[int, Entrant]:
    everyone = session.scalars(select(Entrant).options(selectinload(Entrant.people)).order_by(Entrant.id))
    return {entrant.id: entrant for entrant in everyone}


def _outlier_line(means: Sequence[float]) -> float:
    """A mean below this is a loss, and several spreads under the median. Medians, so that outliers can't hide."""
    middle = statistics.median(means)
    return min(0.0, middle - _SPREADS * statistics.median(abs(mean - middle) for mean in means))


def troubles(session: Session, name: str, run_id: int | None = None) -> Troubles:
    competition = get_competition(session, name)
    run, entrants = _chosen_run(session, competition, run_id), _entrants(session)
    places = _places(session, run)
    line = _outlier_line([place.mean or 0.0 for place in places] or [0.0])
    found = [
        Trouble(
            logins=place.logins,
            agent=place.name,
            version=version_at(session, place),
            mean=place.mean,
            faults=place.faults,
            forfeited=place.forfeits_from is not None,
            example=next(iter(feedback_of(session, place)), None),
        )
        for place in places
        if place.entrant_id is not None and (place.faults or (place.mean or 0.0) < line)
    ]
    live = competition.entry == "live"
    entered = {place.entrant_id for place in places} if live else playing_versions(session, competition.id).keys()
    absent = [entrant for entrant in entrants.values() if entrant.id not in entered and not entrant.withdrawn]
    return Troubles(
        run=run.id if run else None,
        failing=sorted((each for each in found if each.faults), key=lambda each: -each.faults),
        outliers=[each for each in found if each.mean < line],
        missing=[person.login for entrant in absent for person in entrant.people],
    )


def gradebook(session: Session, name: str, run_id: int | None = None) -> Gradebook:
    """A row for each student, by rank, with those who didn't play last."""
    run = _chosen_run(session, get_competition(session, name), run_id)
    if run is None:
        raise Refusal(f"{name} has no finished run yet")
    grades = []
    for place in _places(session, run):
        if place.entrant_id is not None:
            result = {column: getattr(place, column) for column in ("rank", "mean", "margin", "faults")}
            result |= {"agent": place.name, "version": version_at(session, place)}
            grades += [Grade(login=login, **result) for login in place.logins]
    graded = {grade.login for grade in grades}
    students = (person for each in _entrants(session).values() if not each.withdrawn for person in each.people)
    grades += [Grade(login=person.login) for person in students if person.login not in graded]
    return Gradebook(run=run.id, entrants=grades)
