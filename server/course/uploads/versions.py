"""Which of an entrant's versions plays, and which is graded. Both follow from its uploads and reverts, in order."""

from sqlalchemy import Select, case, func, literal, select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import windows_of
from server.store.models import Choice, Competition, Submission
from server.store.models.base import UtcTime
from server.wire.windows import Window


def _accepted(competition_id: int, entrant_id: int | None) -> Select[int]:
    choices = select(Choice.id).join(Submission)
    choices = choices.where(Submission.competition_id == competition_id, Submission.verdict == "accepted")
    return choices if entrant_id is None else choices.where(Submission.entrant_id == entrant_id)


def _chosen_last(choices: Select[int]) -> Select[Submission]:
    newest = choices.with_only_columns(func.max(Choice.id)).group_by(Submission.entrant_id).correlate(None)
    return select(Submission).join(Choice).where(Choice.id.in_(newest))


def playing_versions(session: Session, competition_id: int, entrant_id: int | None = None) -> dict[int, Submission]:
    """The version that plays, for each entrant that has one."""
    return {each.entrant_id: each for each in session.scalars(_chosen_last(_accepted(competition_id, entrant_id)))}


def select_graded(session: Session, competition: Competition, entrant_id: int | None = None) -> Select[Submission]:
    """A choice counts if it was made for the grade, or if it lies within the window that its entrant has today."""
    windows, choices = windows_of(session, competition), _accepted(competition.id, entrant_id)
    if (usual := Window.of(competition).closes) is None:
        return _chosen_last(choices)
    extended = {key: literal(each.closes, UtcTime) for key, each in windows.items()}
    closes = case(extended, value=Submission.entrant_id, else_=literal(usual, UtcTime)) if extended else usual
    return _chosen_last(choices.where(Choice.for_grade | (Choice.at <= closes)))


def graded_versions(session: Session, competition: Competition, entrant_id: int | None = None) -> dict[int, Submission]:
    """The version that was playing when its window closed, for each entrant that had one."""
    return {each.entrant_id: each for each in session.scalars(select_graded(session, competition, entrant_id))}
