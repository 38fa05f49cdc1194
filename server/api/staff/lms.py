"""Staff routes for the campus's LMS."""

from fastapi import APIRouter

from server.api.auth import Staff, StaffSteps, TheArena
from server.lms.deliveries import SendGrades
from server.lms.people import MatchLearners
from server.lms.setup import Link, Register, Unregister
from server.lms.status import checked_state, syncing
from server.wire.grading import Noted
from server.wire.lms import (
    LinkRequest,
    LmsState,
    MatchRequest,
    NewPlatform,
    PlatformInfo,
    SendRequest,
    Synced,
    SyncRequest,
)

router = APIRouter(prefix="/lms", tags=["staff"])


@router.get("")
def show_lms(caller: Staff, arena: TheArena) -> LmsState:
    """How the link stands. It tries the LMS's keys, roster and gradebook."""
    return checked_state(arena.database)


@router.put("")
def register_lms(new: NewPlatform, steps: StaffSteps) -> PlatformInfo:
    return steps.carry_out(Register(new))


@router.delete("")
def remove_lms(steps: StaffSteps) -> Noted:
    return steps.carry_out(Unregister())


@router.put("/course")
def link_lms_course(request: LinkRequest, steps: StaffSteps) -> Noted:
    """Tie the server to one of the courses that have launched it."""
    return steps.carry_out(Link(request.course))


@router.post("/roster")
def sync_lms_roster(request: SyncRequest, steps: StaffSteps) -> Synced:
    """Import the linked course's learners. Nobody is withdrawn."""
    step = syncing(steps.arena.database, steps.arena.config)
    if request.dry_run:
        with steps.arena.database.read() as session:
            return step.dry_run(session)
    return steps.carry_out(step)


@router.post("/matches")
def match_lms_learners(request: MatchRequest, steps: StaffSteps) -> Noted:
    """Say who a learner of the LMS is on the roster."""
    return steps.carry_out(MatchLearners(request))


@router.post("/grades")
def send_lms_grades(request: SendRequest, steps: StaffSteps) -> Noted:
    """Try again the released grades that haven't arrived. It also lets a restored course send."""
    return steps.carry_out(SendGrades(request))
