"""A competition's handout and files, for those who are signed in."""

from fastapi import APIRouter, Response

from server.course.competitions import competition_info, get_competition
from server.course.errors import NotFound
from server.course.materials.handing_out import game_file, materials_of
from server.http.permissions import open_to_tas
from server.web.rendering import attachment_headers, page
from server.web.visitor import TheVisitor, Visitor
from server.wire.materials import HANDOUT_FILE, STARTER_FILE

router = APIRouter(prefix="/competitions/{name}/materials")


def page_of_materials(visitor: Visitor, name: str, template: str) -> Response:
    visitor.signed_in()
    with visitor.arena.database.read() as session:
        competition = competition_info(get_competition(session, name))
        materials = materials_of(session, name, visitor.arena.config.install)
    return page(visitor, template, competition=competition, materials=materials)


@router.get("")
@open_to_tas
def materials_page(name: str, visitor: TheVisitor) -> Response:
    return page_of_materials(visitor, name, "student/materials")


@router.get("/{part}")
@open_to_tas
def download_material(name: str, part: str, visitor: TheVisitor) -> Response:
    visitor.signed_in()
    with visitor.arena.database.read() as session:
        if part == "game":
            filename, content = game_file(session, name)
        else:
            it = materials_of(session, name, visitor.arena.config.install)
            texts = {"starter": (STARTER_FILE, it.starter), "handout": (HANDOUT_FILE, it.handout)}
            filename, text = texts.get(part, ("", None))
            if text is None:
                raise NotFound(f"{name} has no such file")
            content = text.encode()
    return Response(content, media_type="application/octet-stream", headers=attachment_headers(filename))
