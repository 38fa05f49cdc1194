"""A competition's handout and files, for those who are signed in."""

from fastapi import APIRouter, Response

from server.course.competitions import competition_info, get_competition
from server.course.errors import NotFound
from server.course.materials.handing_out import attached_file, game_file, materials_of
from server.http.attachments import attachment_response
from server.http.permissions import open_to_tas
from server.web.rendering import attachment_headers, page, top
from server.web.visitor import TheVisitor, Visitor
from server.wire.materials import HANDOUT_FILE, STARTER_FILE

router = APIRouter(prefix="/competitions/{name}/materials")


def page_of_materials(visitor: Visitor, name: str, template: str) -> Response:
    visitor.signed_in()
    with visitor.arena.database.read() as session:
        competition = competition_info(get_competition(session, name))
        materials = materials_of(session, name, visitor.arena.config.install)
    here = f"{top(visitor.request)}competitions/{name}"
    addresses = {"rules": "rules", STARTER_FILE: "materials/starter", HANDOUT_FILE: "materials/handout"}
    addresses |= {each.path: f"materials/files/{each.path}" for each in materials.files}
    links = tuple((path, f"{here}/{address}") for path, address in addresses.items())
    return page(visitor, template, competition=competition, materials=materials, handout_links=links)


@router.get("")
@open_to_tas
def materials_page(name: str, visitor: TheVisitor) -> Response:
    return page_of_materials(visitor, name, "student/materials")


@router.get("/files/{path:path}")
@open_to_tas
def download_attached_file(name: str, path: str, visitor: TheVisitor) -> Response:
    visitor.signed_in()
    with visitor.arena.database.read() as session:
        return attachment_response(path, attached_file(session, name, path))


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
