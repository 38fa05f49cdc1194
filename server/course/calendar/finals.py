"""When a final is owed: by the plan, after one that didn't finish, or because a graded version has changed."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import last_window
from server.course.teams import in_play
from server.course.uploads.versions import select_graded
from server.store.models import ACTIVE, Competition, Entrant, Place, Run, Submission, now
from server.store.queries import newest_final

_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)
_DOUBLINGS = 10


class OwedFinal(NamedTuple):
    why: Literal["planned", "failed", "outdated"]
    at: datetime
    like: Run | None = None
    """The earlier final, whose size it takes and whose left-out entrants stay out."""

    @property
    def is_due(self) -> bool:
        return self.at <= now()


def planned_time(session: Session, competition: Competition) -> datetime | None:
    """When `final_at` calls for its first final, as things stand. None once that one has begun."""
    if competition.planned_final_begun:
        return None
    return last_window(session, competition).closes if competition.final_at_deadline else competition.final_time


def begin_final(session: Session, competition: Competition) -> None:
    """Call it when a final is queued. One that staff start after the planned time stands for the planned one."""
    if not competition.draft:
        planned = planned_time(session, competition)
        competition.planned_final_begun |= planned is not None and planned <= now()
        competition.final_unfinished = True


def _finals(session: Session, competition: Competition) -> list[Run]:
    """The latest few, newest first, however they ended."""
    finals = select(Run).where(Run.competition_id == competition.id, Run.final, ~Run.unranked)
    return list(session.scalars(finals.order_by(Run.id.desc()).limit(_DOUBLINGS + 1)))


def failed_finals(session: Session, competition: Competition) -> list[Run]:
    """Those since the last that finished or was cancelled, newest first."""
    failed = []
    for run in _finals(session, competition) if competition.final_unfinished else ():
        if run.status in ("finished", "cancelled"):
            break
        if run.status not in ACTIVE:
            failed.append(run)
    return failed


def _graded_field(session: Session, competition: Competition, earlier: Run | None) -> Select[int]:
    """The submissions that a final would play now."""
    taking_part = in_play(competition.id).with_only_columns(Entrant.id).order_by(None)
    taking_part = taking_part.where(Entrant.id.not_in(earlier.left_out if earlier else []))
    graded = select_graded(session, competition).with_only_columns(Submission.id)
    return graded.where(Submission.entrant_id.in_(taking_part))


def _outdated_final(session: Session, competition: Competition) -> Run | None:
    """The newest final, if the plan stands and a graded version is not among those that it played."""
    if not (competition.final_at and competition.planned_final_begun and competition.entry == "upload"):
        return None
    if (final := newest_final(session, competition.id)) is None:
        return None
    played = select(Place.submission_id).where(Place.run_id == final.id, Place.submission_id.is_not(None))
    unplayed = _graded_field(session, competition, final).where(Submission.id.not_in(played))
    return final if session.scalar(unplayed.limit(1)) else None


def plan_is_unmet(session: Session, competition: Competition) -> bool:
    """Whether the planned final has begun, but no final with today's graded versions has finished."""
    begun = competition.final_at is not None and competition.planned_final_begun
    return begun and (newest_final(session, competition.id) is None or bool(_outdated_final(session, competition)))


def _played_again(session: Session, competition: Competition) -> OwedFinal | None:
    if competition.final_unfinished:
        latest = _finals(session, competition)[0]
        if latest.status != "failed" or latest.ended_at is None:
            return None
        pause = min(_FIRST_PAUSE * 2 ** (len(failed_finals(session, competition)) - 1), _LONGEST_PAUSE)
        return OwedFinal("failed", latest.ended_at + pause, latest)
    final = _outdated_final(session, competition)
    closes = last_window(session, competition).closes if final else None
    return OwedFinal("outdated", closes, final) if closes else None


def owed_final(session: Session, competition: Competition) -> OwedFinal | None:
    """The next final that will start by itself, if nothing else changes."""
    if competition.draft:
        return None
    time = planned_time(session, competition)
    planned = OwedFinal("planned", time) if time else None
    if competition.entry == "live":  # its students have gone by the time that it could be played again
        return planned
    first = min(filter(None, [_played_again(session, competition), planned]), key=lambda each: each.at, default=None)
    if first and first.is_due and not session.scalar(_graded_field(session, competition, first.like).limit(1)):
        return None  # nobody could be graded by it
    return first
