"""When a final is owed: by the plan, after one that didn't finish, or because a graded version has changed."""

from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from server.course.calendar.deadlines import last_window
from server.course.teams import in_play
from server.course.uploads.versions import select_graded
from server.store.models import ACTIVE, Competition, Entrant, Participant, Run, Submission, now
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


def _finals(competition: Competition) -> Select[Run]:
    return select(Run).where(Run.competition_id == competition.id, Run.final, ~Run.unranked)


def active_finals(session: Session, competition: Competition) -> list[Run]:
    """One may wait while another is played."""
    return list(session.scalars(_finals(competition).where(Run.status.in_(ACTIVE))))


def freezes(session: Session, final: Run) -> bool:
    """If staff have unfrozen the leaderboard, playing the same final again doesn't undo that."""
    repeats = final.rerun_of is not None and session.get_one(Run, final.rerun_of).status == "finished"
    return not (final.competition.options.keep_playing or repeats)


def failed_finals(session: Session, competition: Competition) -> list[Run]:
    """The latest few since one finished or was cancelled, newest first."""
    if not competition.final_unfinished:
        return []
    # One that waits can be cancelled before an older one fails, so their ids don't tell which ended last.
    ended = _finals(competition).where(Run.ended_at.is_not(None)).order_by(Run.ended_at.desc(), Run.id.desc())
    latest = session.scalars(ended.limit(_DOUBLINGS + 1)).all()
    return list(takewhile(lambda run: run.status not in ("finished", "cancelled"), latest))


def _taking_part(competition: Competition, earlier: Run | None) -> Select[int]:
    entrants = in_play(competition.id).with_only_columns(Entrant.id).order_by(None)
    return entrants.where(Entrant.id.not_in(earlier.left_out if earlier else []))


def _graded_field(session: Session, competition: Competition, earlier: Run | None) -> set[int]:
    """The submissions that a final would play now."""
    graded = select_graded(session, competition).with_only_columns(Submission.id)
    return set(session.scalars(graded.where(Submission.entrant_id.in_(_taking_part(competition, earlier)))))


def _for_new_versions(session: Session, competition: Competition) -> OwedFinal | None:
    """The plan stands, so a final follows when the graded versions aren't those that the newest one played."""
    if not (competition.final_at and competition.planned_final_begun and competition.entry == "upload"):
        return None
    if (final := newest_final(session, competition.id)) is None:
        return None
    participants = select(Participant.submission_id).where(
        Participant.run_id == final.id, Participant.submission_id.is_not(None)
    )
    played = set(session.scalars(participants.where(Participant.entrant_id.in_(_taking_part(competition, final)))))
    if played == _graded_field(session, competition, final):
        return None
    closes = last_window(session, competition).closes
    return OwedFinal("outdated", closes, final) if closes else None


def plan_is_unmet(session: Session, competition: Competition) -> bool:
    """Whether the planned final has begun, and the plan still calls for one now."""
    if not (competition.final_at and competition.planned_final_begun):
        return False
    again = _for_new_versions(session, competition)
    return again.is_due if again else newest_final(session, competition.id) is None


def _played_again(session: Session, competition: Competition) -> OwedFinal | None:
    if not competition.final_unfinished:
        return _for_new_versions(session, competition)
    if active_finals(session, competition) or not (failed := failed_finals(session, competition)):
        return None
    assert failed[0].ended_at  # or it wouldn't be listed
    pause = min(_FIRST_PAUSE * 2 ** (len(failed) - 1), _LONGEST_PAUSE)
    return OwedFinal("failed", failed[0].ended_at + pause, failed[0])


def owed_final(session: Session, competition: Competition) -> OwedFinal | None:
    """The next final that will start by itself, if nothing else changes."""
    if competition.draft:
        return None
    time = planned_time(session, competition)
    first = OwedFinal("planned", time) if time else None
    if competition.entry == "live":  # its students have gone by the time that it could be played again
        return first
    # Once its time has come, the planned final goes first, since an earlier one may be smaller or leave some out.
    if not (first and first.is_due):
        first = min(filter(None, [_played_again(session, competition), first]), key=lambda each: each.at, default=None)
    if first and first.is_due and not _graded_field(session, competition, first.like):
        return None  # nobody could be graded by it
    return first
