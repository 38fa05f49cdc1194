"""Everyone's grade in a run. For staff, since it shows logins."""

from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import deadline_given, late_minutes
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.teams import members
from server.results.baselines import against_baselines
from server.results.leaderboard import chosen_run, ranked_places, standings_of
from server.store.models import Competition, Entrant, Membership, Person, Place, Run, Submission
from server.wire.grades import AGAINST, Grade, Gradebook, against_column

_FIGURES = ("rank", "mean", "margin", "faults", "rank_low", "rank_high", "lead")


def graded_in(session: Session, run: Run) -> set[str]:
    """The logins of those who played in it."""
    return {login for logins in session.scalars(select(Place.logins).where(Place.run_id == run.id)) for login in logins}


def _version(session: Session, competition: Competition, place: Place) -> dict[str, Any]:
    if place.submission_id is None:
        return {}
    sent = session.get_one(Submission, place.submission_id)
    graded = select(Membership.extension).join(Person).where(Person.login.in_(place.logins))
    due = deadline_given(competition, session.scalars(graded.where(Membership.competition_id == competition.id)))
    return {
        "version": sent.version,
        "submitted_at": sent.submitted_at.astimezone(ZoneInfo(competition.timezone)).replace(microsecond=0),
        "extended": sent.extended,
        "late_minutes": late_minutes(sent, due),
    }


def gradebook(session: Session, name: str, run_id: int | None = None) -> Gradebook:
    """A row for each student, by rank, with those who didn't play last."""
    competition = get_competition(session, name)
    run = chosen_run(session, competition, run_id)
    if run is None:
        raise Refusal(f"{name} has no finished run yet")
    rows = {row.id: row for row in standings_of(session, run)}
    teams = {
        entrant.id: entrant.team
        for entrant in session.scalars(select(Entrant).where(Entrant.competition_id == competition.id))
    }
    places, against = ranked_places(session, run), against_baselines(session, run)
    results: dict[str, dict[str, Any]] = {}
    for place in places:
        if place.entrant_id is not None and not place.baseline:
            result = {column: getattr(rows[place.key], column) for column in _FIGURES}
            result |= {"agent": place.name, "team": teams[place.entrant_id]}
            for each in against.get(place.entrant_id, ()):
                result |= {against_column(each.baseline, part): getattr(each, part) for part in AGAINST}
            results |= dict.fromkeys(place.logins, result | _version(session, competition, place))
    played = {place.entrant_id for place in places}
    for entrant_id, students in members(session, competition.id).items():
        for person in students:
            # Someone who joined a team after it played in this run has no part in its grade.
            results.setdefault(person.login, {"team": None if entrant_id in played else teams[entrant_id]})
    about = {
        person.login: {"name": person.real_name, "email": person.email, "section": person.section}
        for person in session.scalars(select(Person))
    }
    baselines = sorted(place.name for place in places if place.baseline)
    empty = {against_column(baseline, part): None for baseline in baselines for part in AGAINST}
    grades = [
        Grade(login=login, run=run.id, **empty | about.get(login, {}) | result) for login, result in results.items()
    ]
    return Gradebook(run=run.id, entrants=grades, columns=[*Grade.model_fields, *empty], baselines=baselines)
