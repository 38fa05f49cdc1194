"""Grades."""

from fastapi import APIRouter, Response

from server.results.gradebook import gradebook
from server.web.forms.route import FormRoute
from server.web.rendering import download
from server.web.visitor import STAFF_ONLY, TheVisitor

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.get("/competitions/{name}/gradebook.csv")
def download_gradebook(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        book = gradebook(session, name)
    return download(book.csv(), f"{name}-run-{book.run}.csv")
