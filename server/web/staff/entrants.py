"""Who has entered a competition and who is failing, with its extensions and baselines."""

from fastapi import APIRouter, Response

from server.admission import open_to_tas
from server.course.calendar import deadlines
from server.course.calendar.extensions import Extend
from server.course.competitions import competition_info, get_competition
from server.course.teams import members, orphans
from server.course.uploads import baselines
from server.course.uploads.versions import playing_versions
from server.ids import OptionalId
from server.results.failing import troubles
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.competitions import ExtensionRequest

router = APIRouter(prefix="/staff/competitions/{name}", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/entrants")
@open_to_tas
def entrants_page(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        if competition.entry == "live":
            agents = {entrant: mailbox.name for entrant, mailbox in visitor.arena.lobby.connected(name).items()}
        else:
            versions = playing_versions(session, competition.id)
            agents = {entrant: f"{each.name}, version {each.version}" for entrant, each in versions.items()}
        return page(
            visitor,
            "staff/entrants",
            competition=competition_info(competition),
            troubles=troubles(session, name, run),
            entrants=[
                ([person.login for person in people], agents.get(entrant))
                for entrant, people in members(session, competition.id).items()
            ],
            extensions=deadlines.list_extensions(session, competition),
            baselines=baselines.list_baselines(session, name),
            orphans=[each for each in orphans(session) if each.competition == name],
        )


@router.post("/extensions")
@open_to_tas
def extend(name: str, caller: Staff, form: Posted) -> Response:
    request = form.read(ExtensionRequest, {"login": form["login"], "until": None if form["remove"] else form["until"]})
    message, *notes = form.carry_out(caller, Extend(name, request)).notes
    return form.done(message, notes=notes)
