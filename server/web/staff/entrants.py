"""Who has entered a competition and who is failing, with its extensions and baselines."""

from fastapi import APIRouter, Response
from sqlalchemy import select

from server.course.calendar import deadlines
from server.course.calendar.extensions import Extend
from server.course.competitions import competition_info, get_competition
from server.course.teams import members, orphans
from server.course.uploads import baselines
from server.course.uploads.versions import playing_versions
from server.grades.step_effects import would_be_taken
from server.http.ids import OptionalId
from server.http.permissions import open_to_tas
from server.results.failing import failure_report
from server.store.models import Entrant, now
from server.store.queries import graded_run
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.student import show_entry
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, Visitor
from server.wire.competitions import ExtensionInfo, ExtensionRequest
from server.wire.windows import Window

router = APIRouter(prefix="/staff/competitions/{name}", dependencies=STAFF_ONLY, route_class=FormRoute)


_FEW_EXTENSIONS = 8


def _removable(visitor: Visitor, name: str, extensions: list[ExtensionInfo]) -> list[ExtensionInfo]:
    """Each question holds the write lock for two drafts, so a long list is asked about only as a whole."""

    def may_remove(chosen: list[ExtensionInfo]) -> bool:
        request = ExtensionRequest(logins=[login for each in chosen for login in each.holders], until=None)
        return would_be_taken(visitor.arena.database, visitor.signed_in(), Extend(name, request))

    if len(extensions) > _FEW_EXTENSIONS:
        return extensions if may_remove(extensions) else []
    return [each for each in extensions if may_remove([each])]


@router.get("/entrants")
@open_to_tas
def entrants_page(name: str, visitor: TheVisitor, run: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        extensions = deadlines.list_extensions(session, competition)
        may_affect_grades = graded_run(session, competition.id) or Window.of(competition).is_past_due(now())
    guarded = bool(visitor.signed_in().ta and extensions and may_affect_grades)
    removable = _removable(visitor, name, extensions) if guarded else extensions
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        teams = members(session, competition.id)
        named = select(Entrant.id, Entrant.team).where(Entrant.competition_id == competition.id)
        team_names = dict(session.execute(named).all())
        if competition.entry == "live":
            agents = {entrant: mailbox.name for entrant, mailbox in visitor.arena.lobby.connected(name).items()}
        else:
            versions = playing_versions(session, competition.id)
            agents = {entrant: f"{each.name}, version {each.version}" for entrant, each in versions.items()}
        return page(
            visitor,
            "staff/entrants",
            competition=competition_info(competition),
            failures=failure_report(session, name, run),
            entrants=[
                ([person.login for person in people], agents.get(entrant), team_names[entrant])
                for entrant, people in teams.items()
            ],
            extensions=extensions,
            many_extensions=len(extensions) > _FEW_EXTENSIONS,
            guarded=guarded,
            removable=removable,
            sections=sorted({person.section for people in teams.values() for person in people} - {""}),
            baselines=baselines.list_baselines(session, name),
            orphans=[each for each in orphans(session) if each.competition == name],
        )


@router.post("/extensions")
@open_to_tas
def extend(name: str, caller: Staff, form: Posted) -> Response:
    who = {"logins": form.logins("login"), "section": form["section"] or None}
    request = form.read(ExtensionRequest, who | {"until": None if form["remove"] else form["until"]})
    message, *notes = form.carry_out(caller, Extend(name, request)).notes
    return form.done(message, notes=notes)


@router.get("/entrants/{login}")
@open_to_tas
def entry_page(name: str, login: str, visitor: TheVisitor) -> Response:
    return show_entry(visitor, name, login)
