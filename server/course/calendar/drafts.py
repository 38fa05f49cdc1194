"""Drafts: competitions that only staff can see, enter and run. The staff enter as one team."""

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from server.course.competitions import plan_next_slot
from server.course.errors import Refusal
from server.course.teams import new_key, staff_entrant
from server.store.models import Competition, Entrant, OverallTable, Participant, Run, Submission, now


def require_unentered(session: Session, competition: Competition) -> None:
    """Or else its next opening would hide the runs that students are graded by."""
    students = select(Entrant.id).where(Entrant.competition_id == competition.id, ~Entrant.baseline, ~Entrant.staff)
    if any(session.scalar(select(exists().where(each.entrant_id.in_(students)))) for each in (Submission, Participant)):
        raise Refusal(f"students have entered {competition.name}, so it can't become a draft again; close it instead")


def opening_is_due(competition: Competition) -> bool:
    return competition.opens_at is not None and competition.opens_at <= now()


def settle_draft(session: Session, competition: Competition) -> None:
    """Open a draft whose time has come, or else see that staff can enter it."""
    if not competition.draft:
        return
    if opening_is_due(competition):
        competition.draft, competition.opens_at, competition.final_unfinished = False, None, False
        rehearsals = update(Run).where(Run.competition_id == competition.id)
        session.execute(rehearsals.values(unranked=True, frozen=False, graded=False))
        session.execute(delete(OverallTable).where(OverallTable.competition_id == competition.id))
        plan_next_slot(competition)
    elif staff_entrant(session, competition.id) is None:
        session.add(Entrant(competition_id=competition.id, key=new_key(), staff=True))
