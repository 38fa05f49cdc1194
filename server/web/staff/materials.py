"""Attaching a handout, a starter and a rubric."""

from fastapi import APIRouter, Response

from agent_sdk.core.errors import UsageError
from server.course.materials.attaching import AttachMaterials
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.materials import page_of_materials
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.materials import MaterialsChange

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/competitions/{name}/materials")
def attaching_page(name: str, visitor: TheVisitor) -> Response:
    return page_of_materials(visitor, name, "staff/materials")


@router.post("/competitions/{name}/materials")
def attach_materials(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    texts = {part: file[1] for part in MaterialsChange.model_fields if (file := form.text_file(part))}
    if not texts:
        raise UsageError("choose a handout, a starter or a rubric")
    step = AttachMaterials(name, form.read(MaterialsChange, texts))
    with visitor.arena.database.read() as session:
        notes = step.preview(session).notes  # such as that a rubric names a baseline that isn't there
    form.carry_out(caller, step)
    return form.done(f"Attached: the {' and the '.join(texts)}.", notes=notes)


@router.post("/competitions/{name}/materials/remove")
def remove_material(name: str, caller: Staff, form: Posted) -> Response:
    form.carry_out(caller, AttachMaterials(name, form.read(MaterialsChange, {form["part"]: None})), ask=True)
    return form.done(f"The {form['part']} is removed.")
