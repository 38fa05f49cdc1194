"""Routes for the computers that someone has signed in."""

from fastapi import APIRouter, Request

from server.api.auth import Anyone, TheArena
from server.course.auth import device_tokens
from server.course.errors import TooOften
from server.http.ids import Id
from server.http.permissions import client_address, open_to_tas
from server.wire.auth import Computer, LoginCode, LoginCodeRequest

router = APIRouter()


@router.post("/login-codes", status_code=201, tags=["public"])
def ask_for_login_code(wanted: LoginCodeRequest, request: Request, arena: TheArena) -> LoginCode:
    """Get a token for this computer. It works once someone who is signed in has entered its code."""
    address = client_address(request)
    if not arena.login_codes.count(address):
        raise TooOften("too many codes were asked for from this network address; wait a minute")
    with arena.database.write(routine=True) as session:
        return device_tokens.new_login_code(session, wanted.name, address)


@router.get("/computers", tags=["entrants"])
@open_to_tas
def list_computers(caller: Anyone, arena: TheArena) -> list[Computer]:
    with arena.database.read() as session:
        return device_tokens.list_computers(session, arena.sign_ins, caller)


@router.delete("/computers/{computer_id}", status_code=204, tags=["entrants"])
@open_to_tas
def remove_computer(computer_id: Id, caller: Anyone, arena: TheArena) -> None:
    """Its token stops working."""
    with arena.database.write() as session:
        device_tokens.remove_computer(session, arena.sign_ins, caller, computer_id)
