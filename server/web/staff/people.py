"""The roster, tokens and teams."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.errors import ArenaError
from server.course import people
from server.course.errors import status_of
from server.course.roster.importing import import_roster
from server.course.roster.reading import read_roster
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page, redirect
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, Visitor
from server.wire.people import TOKEN_COLUMNS, PersonChange

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


def _people(visitor: Visitor, error: ArenaError | None = None, **shown: Any) -> Response:
    with visitor.arena.database.read() as session:
        context: dict[str, Any] = {
            "people": people.list_people(session),
            "issued": [],
            "notes": [],
            "pasted": "",
        } | shown
    tokens = to_csv(TOKEN_COLUMNS, map(dict, context["issued"]))
    return page(visitor, "staff/people", status=status_of(error), error=error, tokens=tokens, **context)


@router.get("/people")
def people_page(visitor: TheVisitor) -> Response:
    return _people(visitor)


@router.post("/roster")
def import_people(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    try:
        filename, text = form.text_file("roster") or ("the list", form["pasted"])
        roster = read_roster(text, filename)
        with visitor.arena.database.write() as session:
            imported = import_roster(session, caller, roster)
    except ArenaError as error:
        return _people(visitor, error, pasted=form["pasted"])
    return _people(visitor, issued=imported.entrants, notes=[imported.summary(), *imported.notes])


@router.post("/people/{action}")
def act_on_person(
    action: Literal["reset", "revoke", "withdraw", "reinstate"], caller: Staff, visitor: TheVisitor, form: Posted
) -> Response:
    login, issued = form["login"], []
    try:
        with visitor.arena.database.write() as session:
            if action == "reset":
                issued.append(people.reset_token(session, caller, login))
            elif action == "revoke":
                people.revoke_token(session, caller, login, other_way_in=visitor.arena.config.admin_token is not None)
            else:
                people.change_person(session, caller, login, PersonChange(withdrawn=action == "withdraw"))
    except ArenaError as error:
        return _people(visitor, error)
    return _people(visitor, issued=issued) if issued else redirect(visitor.request, "staff/people")
