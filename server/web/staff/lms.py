"""The LMS page: setting up, linking a course, its roster, and the learners to match."""

from fastapi import APIRouter, Response

from server.lms.deliveries import SendGrades
from server.lms.people import MatchLearners
from server.lms.setup import Link, Register, Unregister, canvas_configuration, moodle_fields
from server.lms.status import checked_state, lms_state, syncing
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor, site_url
from server.wire.lms import LinkRequest, MatchRequest, NewPlatform, SendRequest, tally
from server.wire.upkeep import checks_section

router = APIRouter(prefix="/staff/lms", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("")
def lms_page(visitor: TheVisitor) -> Response:
    site = site_url(visitor.request)
    with visitor.arena.database.read() as session:
        state = lms_state(session)
    moodle, canvas = moodle_fields(site), canvas_configuration(site)
    return page(visitor, "staff/lms", lms=state, tally=tally, moodle=moodle, canvas=canvas)


@router.post("/platform")
def register_lms(caller: Staff, form: Posted) -> Response:
    given = {name: form[name] or None for name in NewPlatform.model_fields}
    platform = form.carry_out(caller, Register(form.read(NewPlatform, given)))
    return form.done(f"Registered {platform.issuer}. Now click the link in your course, and come back to link it.")


@router.post("/removal")
def remove_lms(caller: Staff, form: Posted) -> Response:
    return form.done(*form.carry_out(caller, Unregister(), ask=True).notes)


@router.post("/course")
def link_lms_course(caller: Staff, form: Posted) -> Response:
    step = Link(form.read(LinkRequest, {"course": form["course"]}).course)
    return form.done(*form.carry_out(caller, step, ask=True).notes)


@router.post("/checks")
def check_lms(visitor: TheVisitor, form: Posted) -> Response:
    checks = checked_state(visitor.arena.database).checks
    good = all(each.ok for each in checks)
    message = "All that was tried works." if good else "Not everything works."
    return form.done(message, tables=[checks_section("Checks", checks)], good=good)


@router.post("/roster")
def sync_lms_roster(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    synced = form.carry_out(caller, syncing(visitor.arena.database, visitor.arena.config), ask=True)
    return form.done(synced.summary(), notes=synced.notes)


@router.post("/matches")
def match_lms_learners(caller: Staff, form: Posted) -> Response:
    request = form.read(MatchRequest, {name: form[name] or None for name in MatchRequest.model_fields})
    return form.done(*form.carry_out(caller, MatchLearners(request)).notes)


@router.post("/grades")
def send_lms_grades(caller: Staff, form: Posted) -> Response:
    given = {"competition": form["competition"] or None, "logins": form.logins("logins")}
    request = form.read(SendRequest, given | {"overwrite": bool(form["overwrite"])})
    return form.done(*form.carry_out(caller, SendGrades(request)).notes)
