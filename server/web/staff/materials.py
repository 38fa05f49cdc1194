"""Attaching a handout, a starter, a rubric and other files."""

from posixpath import basename

from fastapi import APIRouter, Response

from agent_sdk.core.errors import UsageError, about
from server.course.materials.attaching import AttachMaterials
from server.markup.handouts import Handout
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.materials import page_of_materials
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.materials import MaterialsChange, in_base64

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/competitions/{name}/materials")
def attaching_page(name: str, visitor: TheVisitor) -> Response:
    return page_of_materials(visitor, name, "staff/materials")


@router.post("/competitions/{name}/materials")
def attach_materials(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    change: dict[str, object] = {part: file[1] for part in ("starter", "rubric") if (file := form.text_file(part))}
    others = chosen = form.files("files")
    for filename, content in form.files("handout").items():
        with about("handout"):  # a browser sends no folders, so links are matched by the file's own name
            handout = Handout.of(filename, content, lambda path: chosen.get(basename(path)), form.note_encoding)
        change |= {"handout": handout.text, "handout_files": in_base64(handout.files)}
        others = {name: file for name, file in others.items() if name not in map(basename, handout.files)}
    change |= {"files": in_base64(others)} if others else {}
    if not change:
        raise UsageError("choose a handout, a starter, a rubric or other files")
    step = AttachMaterials(name, form.read(MaterialsChange, change))
    with visitor.arena.database.read() as session:
        notes = step.preview(session).notes  # such as that a rubric names a baseline that isn't there
    form.carry_out(caller, step)
    return form.done(
        f"Attached: the {' and the '.join(part for part in change if part != 'handout_files')}.", notes=notes
    )


@router.post("/competitions/{name}/materials/remove")
def remove_material(name: str, caller: Staff, form: Posted) -> Response:
    form.carry_out(caller, AttachMaterials(name, form.read(MaterialsChange, {form["part"]: None})), ask=True)
    return form.done(f"Removed: the {form['part']}.")
