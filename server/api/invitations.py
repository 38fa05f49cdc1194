"""Routes that get students their tokens."""

from fastapi import APIRouter, Request

from server.api.auth import StaffSteps, TheArena
from server.course.auth import invitations
from server.course.auth.reissuing import ReissueTokens
from server.http.permissions import client_address
from server.wire.auth import Invited, InviteRequest, Letters, LinkAsked, LinkRequest, Reissued

router = APIRouter()

_WAIT_SECONDS = 20.0  # less than proxies commonly wait


@router.post("/invitations", tags=["staff"])
def invite(wanted: InviteRequest, steps: StaffSteps) -> Invited:
    """Mail students a link that gives a token, once. Mail that is still queued after 20 seconds is in `unsent`."""
    arena, step = steps.arena, invitations.Invite(wanted, steps.arena.config)
    if wanted.dry_run:
        with arena.database.read() as session:
            return step.plan(session)
    return arena.mail.follow(steps.carry_out(step), _WAIT_SECONDS)


@router.get("/invitations", tags=["staff"])
def list_letters(steps: StaffSteps) -> Letters:
    """The mail queue: what is waiting, and what became of the rest."""
    return steps.arena.mail.letters()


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
    arena.links.ask(wanted.login, client_address(request))
    return LinkAsked(message=invitations.ASKED)
