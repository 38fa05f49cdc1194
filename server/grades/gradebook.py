"""The export: everyone's figures in a run. For staff, since it shows logins."""

from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import Lateness
from server.course.competitions import get_competition
from server.course.errors import Refusal
from server.course.teams import members
from server.grades.facts import Facts
from server.results.baselines import against_baselines
from server.results.leaderboard import chosen_run, ranked_participants, standings_of
from server.store.models import Competition, Entrant, Person, Run, Submission
from server.store.queries import graded_run
from server.wire.grades import AGAINST, Grade, Gradebook, against_column

_FIGURES = ("rank", "mean", "margin", "faults", "rank_low", "rank_high", "lead")


def _version(competition: Competition, sent: Submission, lateness: Lateness) -> dict[str, Any]:
    return {
        "version": sent.version,
        "submitted_at": sent.submitted_at.astimezone(ZoneInfo(competition.timezone)).replace(microsecond=0),
        "extended": sent.extended,
        "late_minutes": lateness.minutes,
    }


def exported_run(session: Session, competition: Competition, run_id: int | None) -> Run | None:
    """The one that is named, or the graded run, or until there is one, the leaderboard's."""
    return (graded_run(session, competition.id) if run_id is None else None) or chosen_run(session, competition, run_id)


def gradebook(session: Session, name: str, run_id: int | None = None) -> Gradebook:
    """A row for each student, by rank, with those who didn't play last."""
    competition = get_competition(session, name)
    run = exported_run(session, competition, run_id)
    if run is None:
        raise Refusal(f"{name} has no finished run yet")
    rows = {row.id: row for row in standings_of(session, run)}
    teams = {
        entrant.id: entrant.team
        for entrant in session.scalars(select(Entrant).where(Entrant.competition_id == competition.id))
    }
    participants, facts = ranked_participants(session, run), Facts.read(session, competition, run)
    assert facts.run  # since one was given
    lateness = {each.login: each.lateness for each in facts.students}
    results: dict[str, dict[str, Any]] = {}
    for participant in participants:
        if participant.entrant_id is not None and participant.logins:
            result = {column: getattr(rows[participant.key], column) for column in _FIGURES}
            result |= {"agent": participant.name, "team": teams[participant.entrant_id]}
            for each in against_baselines(facts.run.results[participant.logins[0]]):
                result |= {against_column(each.baseline, part): getattr(each, part) for part in AGAINST}
            sent = session.get(Submission, participant.submission_id) if participant.submission_id else None
            for login in participant.logins:
                results[login] = result | (_version(competition, sent, lateness[login]) if sent else {})
    played = {participant.entrant_id for participant in participants}
    for entrant_id, students in members(session, competition.id).items():
        for person in students:
            # Someone who joined a team after it played in this run has no part in its grade.
            results.setdefault(person.login, {"team": None if entrant_id in played else teams[entrant_id]})
    about = {
        person.login: {"name": person.real_name, "email": person.email, "section": person.section}
        for person in session.scalars(select(Person))
    }
    baselines = sorted(participant.name for participant in participants if participant.baseline)
    empty = {against_column(baseline, part): None for baseline in baselines for part in AGAINST}
    grades = [
        Grade(login=login, run=run.id, **empty | about.get(login, {}) | result) for login, result in results.items()
    ]
    return Gradebook(
        run=run.id, graded=run.graded, entrants=grades, columns=[*Grade.model_fields, *empty], baselines=baselines
    )
