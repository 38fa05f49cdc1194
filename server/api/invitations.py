"""Routes that get students their tokens."""

from fastapi import APIRouter, Request

from server.api.access import Staff, TheArena
from server.course import invitations
from server.wire.invitations import Invited, InviteRequest, LinkAsked, LinkRequest, Reissued

router = APIRouter()


@router.post("/invitations", tags=["staff"])
def invite(wanted: InviteRequest, caller: Staff, arena: TheArena) -> Invited:
    """Mail students a link that gives a token, once."""
    return invitations.invite(arena.database, arena.config, caller, wanted)


@router.post("/unused-tokens", tags=["staff"])
def reissue_tokens(caller: Staff, arena: TheArena, dry_run: bool = False) -> list[Reissued]:
    """Replace every student's token that was never used."""
    with arena.database.write() as session:
        return invitations.reissue_unused(session, caller, dry_run=dry_run)


@router.post("/link-requests", status_code=202, tags=["public"])
async def ask_for_link(wanted: LinkRequest, request: Request, arena: TheArena) -> LinkAsked:
    """Ask for a link by mail. The present token works until the link is used."""
    arena.links.ask(wanted.login, request.client.host if request.client else "")
    return LinkAsked(message=invitations.ASKED)
