"""The form that takes a course's folder as a zip."""

from fastapi import APIRouter, Response

from agent_sdk.core.errors import UsageError, about
from server.course_folder.applying import ApplyCourse
from server.course_folder.reading import read_course_zip
from server.grades.step_effects import preview_of
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.post("/course")
def apply_course(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    arena = visitor.arena
    with about("folder"):
        if len(chosen := list(form.files("folder").values())) != 1:
            raise UsageError("choose one zip of the course's folder")
        step = ApplyCourse(arena.database, caller, read_course_zip(chosen[0]), arena.creating, arena.changing)
        if not form["confirmed"] and not (preview := preview_of(arena.database, caller, step)).details:
            return form.done("The server already matches the folder.", notes=preview.notes)
        done = form.carry_out(caller, step, ask=True)
    return form.done(f"Applied the course to {', '.join(done.changes) or 'no lab'}.")
