"""Routes that get students their tokens."""

from fastapi import APIRouter, Request

from server.api.access import StaffSteps, TheArena
from server.course.access import invitations
from server.course.access.reissuing import ReissueTokens
from server.wire.invitations import Invited, InviteRequest, LinkAsked, LinkRequest, Reissued

router = APIRouter()


@router.post("/invitations", tags=["staff"])
def invite(wanted: InviteRequest, steps: StaffSteps) -> Invited:
    """Mail students a link that gives a token, once."""
    arena, step = steps.arena, invitations.Invite(wanted, steps.arena.config)
    if wanted.dry_run:
        with arena.database.read() as session:
            return step.mailing(session).outcome()
    return steps.carry_out(step).send(arena.database, arena.config, steps.caller)


@router.post("/unused-tokens", tags=["staff"])
def reissue_tokens(steps: StaffSteps, dry_run: bool = False) -> list[Reissued]:
    """Replace every student's token that was never used."""
    if dry_run:
        with steps.arena.database.read() as session:
            return ReissueTokens().dry_run(session)
    return steps.carry_out(ReissueTokens())


@router.post("/link-requests", status_code=202, tags=["public"])
async def ask_for_link(wanted: LinkRequest, request: Request, arena: TheArena) -> LinkAsked:
    """Ask for a link by mail. The present token works until the link is used."""
    arena.links.ask(wanted.login, request.client.host if request.client else "")
    return LinkAsked(message=invitations.ASKED)
