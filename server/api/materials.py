"""Routes for what a competition gives its students."""

from fastapi import APIRouter, Response

from server.api.auth import Anyone, StaffSteps, TheArena
from server.course.materials.attaching import AttachMaterials
from server.course.materials.handing_out import attached_file, game_file, materials_of
from server.http.attachments import attachment_response
from server.http.permissions import open_to_tas
from server.wire.materials import Materials, MaterialsChange

router = APIRouter(prefix="/competitions/{name}/materials")


class _PythonFile(Response):
    media_type = "text/x-python"


@router.get("", tags=["entrants"])
@open_to_tas
def get_materials(name: str, caller: Anyone, arena: TheArena) -> Materials:
    """The starter, the handout, the pip command, and where the game's code comes from."""
    with arena.database.read() as session:
        return materials_of(session, name, arena.config.install)


@router.get("/game", tags=["entrants"], response_class=_PythonFile)
@open_to_tas
def get_game_file(name: str, caller: Anyone, arena: TheArena) -> Response:
    """The file of a course's own game, as the server plays it."""
    with arena.database.read() as session:
        return _PythonFile(game_file(session, name)[1])


@router.get("/files/{path:path}", tags=["entrants"], response_class=Response)
@open_to_tas
def get_attached_file(name: str, path: str, caller: Anyone, arena: TheArena) -> Response:
    """One of the materials' `files`."""
    with arena.database.read() as session:
        return attachment_response(path, attached_file(session, name, path))


@router.patch("", tags=["staff"])
def attach_materials(name: str, change: MaterialsChange, steps: StaffSteps) -> Materials:
    """Attach, replace or remove the handout, the rubric, staff's own starter or other files."""
    steps.carry_out(AttachMaterials(name, change))
    return get_materials(name, steps.caller, steps.arena)
